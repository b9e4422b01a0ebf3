"""The time from a key press on a slider to the new result, in Chromium, for each lesson."""

import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import sync_playwright
from timing import heading, row, show

from exponents.explorer.lessons import LESSONS

PORT = 2741


def move(tab, control, key):
    start = time.perf_counter()
    tab.locator(f"#{control} + [type=range]").press(key)
    tab.wait_for_function("() => !document.querySelector('[aria-busy]')")
    return time.perf_counter() - start


if __name__ == "__main__":
    command = [sys.executable, "-m", "exponents", "explore", "--no-browser", "--port", str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, sync_playwright() as tools:
        try:
            server.stdout.readline()
            tab = tools.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            heading("Lesson", "Median of 10 moves")
            for name, lesson in LESSONS.items():
                tab.goto(f"http://127.0.0.1:{PORT}/?lesson={name}")
                control = "pi" if "pi" in lesson.controls else "shift"
                row(name, show(np.median([move(tab, control, "ArrowRight") for _ in range(10)])))

            tab.goto(f"http://127.0.0.1:{PORT}/?lesson=Error against n&T=4&n=20")
            tab.locator("#sample").check()
            tab.wait_for_timeout(50)
            tab.locator("#sample").uncheck()
            row("A quick setting, just after a slow one", show(move(tab, "pi", "ArrowRight")))
        finally:
            server.kill()
