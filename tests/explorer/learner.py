"""Uses the page as a learner does: by what its controls are called, and by what its tables say."""

import numpy as np

UNTIL_IDLE = """async () => {
    const deadline = Date.now() + 120000;
    while (document.querySelector("main").ariaBusy !== "false") {
        if (Date.now() > deadline) throw new Error("The page stays busy.");
        await new Promise((done) => setTimeout(done, 5));
    }
}"""


class Learner:
    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.evaluate(UNTIL_IDLE)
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
        prompt = self.page.get_by_role("listitem").filter(has_text=question)
        prompt.get_by_role("button", name=choice).click()
        prompt.locator("strong").wait_for()
        return prompt.locator(".answer").inner_text()

    def text(self, selector):
        return self.page.locator(selector).text_content()

    def table(self, index):
        """The numbers of the first or second table, without its row names; a dash is NaN."""
        cells = (
            self.page.locator("table")
            .nth(index)
            .evaluate(
                "table => [...table.tBodies[0].rows].map(row => [...row.cells].slice(1).map(cell => cell.textContent))"
            )
        )
        return np.array([[number(cell) for cell in row] for row in cells])

    def place_of(self, selector):
        box = self.page.locator(selector).bounding_box()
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
        return self.page.locator("[role=status]").text_content()

    @property
    def wcss(self):
        return number(self.text("#wcss"))


def number(text):
    return float(text.replace(",", "").replace("–", "nan"))
