import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

import exponents as ex
from exponents.cli import explore

BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "exponents", "explore", "--no-browser", "--port", str(port)]
    server = subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL)
    try:
        for _ in range(300):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@pytest.mark.skipif(BROWSER is None, reason="there is no Chromium on the PATH")
def test_a_slider_moves_the_number_to_the_librarys_value(address):
    from playwright.sync_api import expect, sync_playwright

    def shows(text):
        expect(page.locator("body")).to_contain_text(text, timeout=60_000)

    def gl(M):
        return f"{ex.gl_exponent(ex.Model([0.2, 0.3, 0.5], [0.5, 0.3, 0.2], M)).value:.6g} nats"

    def screenshot(name):
        if folder := os.environ.get("EXPONENTS_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}.png")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 950})
        page.route(
            "**/*", lambda r: r.continue_() if r.request.url.startswith(address) else r.abort()
        )
        page.goto(address)
        shows(gl(5))
        sliders = page.get_by_role("slider")
        sliders.nth(4).press("ArrowRight")
        shows(gl(6))
        shows("Error probability at n = 100")
        expect(page.get_by_alt_text("The simplex at M = 6")).to_be_visible(timeout=60_000)
        screenshot("explorer")
        sliders.nth(0).press("End")
        shows("μ(0) and μ(1) add up to more than 1")
        expect(page.locator("body")).not_to_contain_text("Traceback")
        screenshot("refusal")
        browser.close()


def test_a_clear_message_when_marimo_is_missing(run, monkeypatch):
    monkeypatch.setattr(sys.modules[explore.callback.__module__], "find_spec", lambda _: None)
    result = run("explore")
    assert (result.status, "[explore]" in result.err) == (2, True)
