"""The time from a key press on a slider to the new picture, in Chromium, for each lesson."""

import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import expect, sync_playwright
from timing import heading, row, show

from exponents.explorer.lessons import LESSONS

PORT = 2741
CHANGED = "old => document.querySelector('.result img').src != old"

if __name__ == "__main__":
    command = [sys.executable, "-m", "exponents", "explore", "--no-browser", "--port", str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server, sync_playwright() as tools:
        try:
            time.sleep(5)
            tab = tools.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            tab.goto(f"http://127.0.0.1:{PORT}")
            heading("Lesson", "Median of 10 moves")
            for name, lesson in LESSONS.items():
                tab.get_by_role("tab", name=name).click()
                expect(picture := tab.get_by_alt_text(name)).to_be_visible(timeout=60_000)
                slider, times = (
                    tab.get_by_role("slider").nth(lesson.controls.split().index("pi")),
                    [],
                )
                for key in ["ArrowRight", "ArrowLeft"] * 5:
                    old, start = picture.get_attribute("src"), time.perf_counter()
                    slider.press(key)
                    tab.wait_for_function(CHANGED, arg=old)
                    times.append(time.perf_counter() - start)
                row(name, show(np.median(times)))
        finally:
            server.kill()
