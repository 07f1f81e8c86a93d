"""Draws the README's pictures from the demo. It needs Chromium."""

import io
import logging
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import readgaze

WIDTH, REPORT_HEIGHT, COLOURS = 1_000, 594, 128

logging.disable()
with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    readgaze.demo(scratch)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
        viewport={"width": WIDTH, "height": REPORT_HEIGHT}
    )
    page.goto(Path(scratch, "report.html").as_uri())
    drawn = io.BytesIO()
    figure = readgaze.plot_scanpath(Path(scratch, "study"), "s001", "bees", 1)
    figure.savefig(drawn, format="png", dpi=WIDTH / figure.get_figwidth())
    for name, content in {"report": io.BytesIO(page.screenshot()), "scanpath": drawn}.items():
        Image.open(content).convert("RGB").quantize(COLOURS).save(
            Path(__file__).parents[1] / f"docs/{name}.png", optimize=True
        )
