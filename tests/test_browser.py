"""The explorer in Chromium, as a lecturer uses it."""

import os
import re
import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

import exponents as ex
from exponents.explorer.lessons import LESSONS

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(BROWSER is None, reason="there is no Chromium on the PATH")
expect.set_options(timeout=60_000)


class Server:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"

    def start(self):
        command = [sys.executable, "-m", "exponents", "explore", "--no-browser", "--port"]
        self.process = subprocess.Popen([*command, str(self.port)], stdout=subprocess.PIPE)
        assert self.address in self.process.stdout.readline().decode()

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def server():
    server = Server()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def tab(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        tab = browser.new_page(viewport={"width": 1280, "height": 800})
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(server.address)
        yield tab
        browser.close()
    assert all(url.startswith((server.address, "data:")) for url in asked)


def settles(tab):
    """Wait for the latest result, and check that the controls, address and download agree."""
    expect(tab.locator("#outcome")).not_to_have_attribute("aria-busy", "true")
    form, address, download = tab.evaluate("""() => [
        new FormData(document.forms[0]), new URL(location).searchParams,
        new URL(document.querySelector(".downloads a")).searchParams,
    ].map(Object.fromEntries)""")
    assert address.items() <= form.items()
    assert download.items() <= form.items()
    return download


def shows(tab, mu, pi, M):
    exponent = ex.gl_exponent(ex.Model([mu, 1 - mu], [pi, 1 - pi], M))
    expect(tab.locator("#result")).to_contain_text(f"{exponent:.6g} nats")


def test_every_control_by_mouse_and_keyboard_after_a_change_of_lesson(server, tab):
    for name, lesson in LESSONS.items():
        tab.goto(server.address + "?lesson=Two laws")
        tab.get_by_role("link", name=name, exact=True).click()
        expect(tab.get_by_alt_text(name)).to_be_in_viewport(ratio=1)
        if folder := os.environ.get("EXPONENTS_SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}.png")
        for control in lesson.controls:
            slider = tab.locator(f"#{control} + [type=range]")
            if control == "sample":
                tab.locator("#sample").click()
            elif control == "error":
                tab.locator("#error").press("ArrowUp")
            else:
                box = slider.bounding_box()
                place = {"pi": 0.8, "level": 0.95, "T": 0.02}.get(control, 0.4)
                slider.click(position={"x": place * box["width"], "y": box["height"] / 2})
                slider.press("ArrowRight")
                assert slider.input_value() == tab.locator(f"#{control}").input_value()
        assert settles(tab).keys() == {"lesson", *lesson.controls}


def test_quick_moves_back_and_a_restart(server, tab):
    tab.locator("#M").fill("25")
    for _ in range(4):  # no move waits for its result
        tab.get_by_role("slider", name="μ(0)").press("ArrowRight")
    shows(tab, 0.34, 0.7, 25)
    tab.go_back()
    shows(tab, 0.33, 0.7, 25)
    expect(tab.locator("#mu")).to_have_value("0.33")

    server.stop()
    tab.get_by_role("slider", name="π(0)").press("ArrowRight")
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    server.start()
    shows(tab, 0.33, 0.71, 25)
    expect(tab.locator("#silence")).to_be_hidden()
    expect(tab).to_have_url(re.compile("pi=0.71"))


def test_the_keyboard_reaches_everything_and_a_phone_shows_it(tab):
    reached = []
    for _ in range(len(LESSONS) + 12 + 3):
        tab.keyboard.press("Tab")
        reached.append(tab.evaluate("document.activeElement.textContent"))
    assert [text for text in reached if text] == [*LESSONS, "PDF", "SVG", "CSV"]
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    assert download.value.path().read_text().startswith("M,gl_nats")

    tab.set_viewport_size({"width": 360, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
