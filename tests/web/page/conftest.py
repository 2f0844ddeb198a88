"""The page in a real browser: Chromium on the PATH, or the program that KORTTI_BROWSER names.

The tests share one server and one page for each device, as opening a page takes a second.
"""

import os
import shutil

import pytest

from web.conftest import SHIPPED
from web.helpers import serving
from web.page.using import DEVICES

PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # The quickest first.
# Without a graphics card, drawing takes most of the time. A transparent page is only laid out.
PREFERENCES = """if (location.host) {
    localStorage["kortti.pace"] = '"instant"';
    localStorage["kortti.effort"] = 0.05;
    addEventListener("DOMContentLoaded", () => (document.body.style.opacity = 0));
}"""


class Browser:
    def __init__(self, chromium):
        self.chromium, self.faults, self.pages = chromium, [], {}

    def open(self, device, link):
        looks = {"reduced_motion": "reduce", "device_scale_factor": 0.1}
        page = self.chromium.new_page(**DEVICES[device], **looks)
        page.set_default_timeout(120_000)  # The first use of a game compiles it.
        page.add_init_script(PREFERENCES)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._note)
        page.goto(link)
        return page

    def _note(self, message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)


@pytest.fixture(scope="package")
def chromium():
    names = [os.environ["KORTTI_BROWSER"]] if "KORTTI_BROWSER" in os.environ else []
    if not (program := next(filter(None, map(shutil.which, names or PROGRAMS)), None)):
        stop = pytest.fail if os.environ.get("KORTTI_REQUIRE_BROWSER") else pytest.skip
        stop("the tests of the page need Chromium: put it on the PATH, or set KORTTI_BROWSER")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield Browser(playwright.chromium.launch(executable_path=program, args=flags))


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    (run := tmp_path_factory.mktemp("page") / "runs" / "yö <b>").mkdir(parents=True)
    shutil.copy(SHIPPED, run / "best.safetensors")
    with serving(run.parents[1] / "games", [run.parent]) as served:
        yield served


@pytest.fixture
def browser(chromium):
    """No script may fail, or do what the page's security policy forbids."""
    yield chromium
    faults, chromium.faults = chromium.faults, []
    assert faults == []


@pytest.fixture
def visit(browser, client):
    """Opens a screen on one of the host's devices."""
    used = set()

    def open_screen(screen, device="desktop"):
        if device not in browser.pages:
            browser.pages[device] = browser.open(device, f"{client.link}#/play/none")
        used.add(page := browser.pages[device])
        page.evaluate(
            """(hash) => new Promise((shown) => {
                addEventListener("hashchange", () => shown(), { once: true });
                if (hash === location.hash) dispatchEvent(new Event("hashchange"));
                location.hash = hash;
            })""",
            f"#/{screen}",
        )
        return page

    yield open_screen
    for page in used:
        page.unroute_all(behavior="ignoreErrors")
        page.evaluate("location.hash = '#/play/none'; localStorage['kortti.real hand'] = '{}'")
