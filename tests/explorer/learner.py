"""Uses the page as a learner does: by what its controls are called, and by what its tables say."""

import numpy as np
from numpy.testing import assert_allclose

UNTIL_IDLE = """async () => {
    const deadline = Date.now() + 120000;
    while (document.querySelector("main").ariaBusy !== "false") {
        if (Date.now() > deadline) throw new Error("The page stays busy.");
        await new Promise((done) => setTimeout(done, 5));
    }
}"""


def assert_shows(learner, values, step):
    """Both tables and the sum of squares, to the two decimals that the page shows at least."""
    distances = ((values[:, None] - step.centers) ** 2).sum(axis=2)
    assert_allclose(learner.table(0), np.column_stack([step.centers, step.sizes]), atol=0.0051)
    assert_allclose(learner.table(1), np.column_stack([values, distances, step.labels + 1]), atol=0.0055)
    assert_allclose(learner.wcss, step.wcss, atol=0.0051)


def z_scores(values, of=None):
    of = values if of is None else of
    return (values - of.mean(axis=0)) / of.std(axis=0, ddof=1)


class Learner:
    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.evaluate(UNTIL_IDLE)
        return self

    def wait_for_best(self):
        """The search for it is the one request that the page does not wait for."""
        self.page.locator("#runs").get_by_text("Best known").wait_for()
        return self

    def button(self, name):
        return self.page.locator(f"button:text-is('{name}')")

    def press(self, *names):
        for name in names:
            self.button(name).click()
            self.wait()

    def key(self, key):
        self.page.keyboard.press(key)
        self.wait()

    def choose(self, label, value):
        self.page.get_by_label(label, exact=True).select_option(str(value))
        return self.wait()

    def tick(self, label, checked=True):
        self.page.get_by_label(label, exact=True).set_checked(checked)
        self.wait()

    def finish(self):
        self.page.evaluate(
            """async () => {
                for (let due; (due = document.querySelector(".due:enabled")); ) {
                    due.click();
                    await new Promise((done) => setTimeout(done));
                }
            }"""
        )

    def guess(self, question, choice):
        prompt = self.page.locator("#prompts li, .lesson").filter(has_text=question)
        prompt.get_by_role("button", name=choice, exact=len(choice) == 1).click()
        prompt.locator("strong").wait_for()
        return prompt.locator(".answer").inner_text()

    def follow(self, fields):
        """Type a new part after the "#" of the address."""
        self.page.evaluate(
            "hash => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = hash; })",
            fields,
        )
        return self.wait()

    @property
    def state(self):
        """All that a link must bring back."""
        return self.page.evaluate(
            """[...document.querySelectorAll("#status, table, #wcss")].map(part => part.textContent).concat(
                [...document.querySelectorAll(".settings select, .settings input:checked")].map(part => part.value))"""
        )

    @property
    def link(self):
        return self.page.evaluate("location.href")

    def text(self, selector):
        return self.page.evaluate("css => document.querySelector(css).textContent", selector)

    def table(self, index):
        """The numbers of the first or second table, without its row names; a dash is NaN."""
        cells = self.page.evaluate(
            """index => [...document.querySelectorAll("tbody")[index].rows].map(
                row => [...row.cells].slice(1).map(cell => cell.textContent))""",
            index,
        )
        return np.array([[number(cell) for cell in row] for row in cells])

    def place_of(self, selector):
        """In one call, as a redraw replaces the elements of the picture."""
        css, _, nth = selector.partition(" >> nth=")
        box = self.page.evaluate(
            "([css, nth]) => document.querySelectorAll(css)[nth].getBoundingClientRect().toJSON()", [css, int(nth or 0)]
        )
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def drag(self, start, by):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*(start + by), steps=3)
        self.page.mouse.up()
        self.wait()

    def picture(self):
        return self.page.evaluate(
            "new Promise(requestAnimationFrame).then(() => document.querySelector('canvas').toDataURL())"
        )

    @property
    def centers(self):
        return self.table(0)[:, :-1]

    @property
    def points(self):
        return self.table(1)[:, : self.centers.shape[1]]

    @property
    def labels(self):
        return self.table(1)[:, -1]

    @property
    def status(self):
        return self.text("[role=status]")

    @property
    def wcss(self):
        return number(self.text("#wcss"))


def number(text):
    return float(text.replace(",", "").replace("–", "nan").removesuffix("%"))
