"""Makes the README's picture of the explorer: python docs/pictures/explorer.py"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import kentron

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 744}, reduced_motion="reduce")
    page.set_content(kentron.explore(example="blobs-2d", offline=True).html)
    for name in ["Assign points", "Move centres"] * 2 + ["Assign points"]:
        page.get_by_role("button", name=name).click()
    page.mouse.move(0, 0)
    page.screenshot(path=Path(__file__).with_suffix(".png"))
