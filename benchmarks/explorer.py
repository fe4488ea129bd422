"""How quickly the served page answers with many points: python -m benchmarks.explorer [POINTS]"""

import shutil
import sys

import numpy as np
from playwright.sync_api import Page, sync_playwright

from tests.explorer.learner import Learner
from tests.explorer.serving import lesson_on, serving

# A timer set in an animation frame fires once that frame has been drawn.
TIMED_CLICKS = """async ([selector, count]) => {
    const times = [];
    for (let button; times.length < count && (button = document.querySelector(selector)); ) {
        const began = performance.now();
        button.click();
        do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        while (document.querySelector("main").ariaBusy === "true");
        times.push(performance.now() - began);
    }
    return times;
}"""
TIMED_TURNS = """async () => {
    const [slider, times] = [document.getElementById("rotation"), []];
    await new Promise(requestAnimationFrame);
    for (let degrees = 0; degrees < 360; degrees += 5) {
        const began = performance.now();
        slider.value = degrees;
        slider.dispatchEvent(new Event("input"));
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - began);
    }
    return times;
}"""


def simulated_points(count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.uniform(0, 9, (8, 3))[rng.integers(8, size=count)] + rng.normal(size=(count, 3))


def measure(page: Page, columns: int) -> str:
    page.get_by_text("Best known", exact=True).wait_for(timeout=300_000)
    steps = page.evaluate(TIMED_CLICKS, [".due:enabled", 30])
    rotation = f"{1000 / np.mean(page.evaluate(TIMED_TURNS)):.0f}" if columns == 3 else ""
    starts = page.evaluate(TIMED_CLICKS, ["#new-start", 5])
    return f"| {columns} | {np.median(steps):.0f} | {max(steps):.0f} | {np.median(starts):.0f} | {rotation} |"


def main(count: int = 50_000) -> None:
    print(f"{count:,} simulated points, K = 8, a window of 1280 x 900\n")
    print("| columns | step, median ms | step, slowest ms | new start, median ms | rotation, frames a second |")
    print("|---|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for columns in (1, 2, 3):
            with serving(lesson_on(simulated_points(count)[:, :columns], k=8)) as url:
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                page.goto(url)
                print(measure(Learner(page).wait().page, columns), flush=True)
                page.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
