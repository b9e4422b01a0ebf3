import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest

import exponents as ex
from exponents.cli import explore
from exponents.explorer import lessons, page

BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "exponents", "explore", "--no-browser", "--port", str(port)]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=tmp_path, stdin=subprocess.DEVNULL, stderr=log, stdout=log
        )
    try:
        for _ in range(600):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
    assert not re.search("error|warning|deprecat", (tmp_path / "log").read_text(), re.IGNORECASE)


@pytest.mark.skipif(BROWSER is None, reason="there is no Chromium on the PATH")
def test_quick_moves_a_reload_a_download_and_a_phone(address):
    from playwright.sync_api import expect, sync_playwright

    def shows(text):
        expect(tab.locator("body")).to_contain_text(text, timeout=60_000)

    def screenshot(name):
        if folder := os.environ.get("EXPONENTS_SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}.png")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        tab = browser.new_page(viewport={"width": 1280, "height": 800})
        tab.route(
            "**/*", lambda r: r.continue_() if r.request.url.startswith(address) else r.abort()
        )
        tab.goto(address)
        shows("0.13873 nats")
        expect(tab.get_by_alt_text("Outliers")).to_be_in_viewport(ratio=1)
        expect(tab.locator(".katex-display")).to_be_visible()
        screenshot("outliers")

        sliders = tab.get_by_role("slider")
        for place, presses in (2, 3), (3, 2), (0, 1), (2, 1):  # no move waits for its result
            for _ in range(presses):
                sliders.nth(place).press("ArrowRight")
        expected = f"{ex.gl_exponent(ex.Model([0.34, 0.66], [0.72, 0.28], 12)):.6g} nats"
        shows(expected)
        expect(tab).to_have_url(re.compile("mu=0.34"))
        tab.reload()
        shows(expected)

        with tab.expect_download() as download:
            tab.get_by_text("PDF", exact=True).click()
        assert download.value.path().read_bytes().startswith(b"%PDF")
        for name in lessons.LESSONS:
            tab.get_by_role("tab", name=name).click()
            expect(tab.get_by_alt_text(name)).to_be_in_viewport(ratio=1, timeout=60_000)
            screenshot(name)

        tab.set_viewport_size({"width": 390, "height": 800})
        for item in *sliders.all(), tab.get_by_alt_text(name):
            box = item.bounding_box()
            assert 0 <= box["x"] <= 390 - box["width"]
        screenshot("phone")
        browser.close()


@pytest.mark.parametrize("name", lessons.LESSONS)
def test_every_lesson_at_the_ends_of_its_sliders(name):
    for changes in {"mu": 0.7}, {"mu": 0, "pi": 1}, {"mu": 1, "level": 1, "n": 20}, {"T": 5}:
        shown = page.result(name, lessons.Setting(pi_third=0.1 * ("T" in changes), **changes)).text
        assert "<img" in shown or 'role="alert"' in shown


def test_simulating_on_request_and_an_impossible_error():
    assert (
        "Error probability at n = 200" in lessons.against_n(lessons.Setting(sample=True)).facts[-1]
    )
    assert "exactly 0" in page.result("Error against n", lessons.Setting(mu=0, pi=1)).text


def test_a_clear_message_when_marimo_is_missing(run, monkeypatch):
    monkeypatch.setattr(sys.modules[explore.callback.__module__], "find_spec", lambda _: None)
    result = run("explore")
    assert (result.status, "[explore]" in result.err) == (2, True)
