"""The page is tested in headless Chromium, against `trajsig view` in a process of its own."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
# Drawing without a graphics card is slow, so the page gets ten frames a second.
FEW_FRAMES = "requestAnimationFrame = (draw) => setTimeout(draw, 100)"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-{name}" for name in QUIET]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags)


class View:
    def __init__(self, browser, folder, words):
        command = [sys.executable, "-m", "trajsig_ros.cli", "view", "--json", "--port", "0"]
        self.process = subprocess.Popen(
            [*command, *map(str, words)],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.page, self.faults = browser.new_page(viewport={"width": 1000, "height": 700}), []

    def open(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.url, page = json.loads(line)["url"], self.page
        page.set_default_timeout(120_000)
        page.add_init_script(FEW_FRAMES)
        page.on("pageerror", self.faults.append)
        page.on("request", lambda r: r.url.startswith(self.url) or self.faults.append(r.url))
        page.goto(self.url)

    def shows(self, selector, text=""):
        self.page.locator(selector).filter(has_text=text).first.wait_for()

    def lacks(self, selector, text=""):
        self.page.locator(selector).filter(has_text=text).first.wait_for(state="detached")

    def press(self, button, label=None):
        within = self.page
        if label:
            within = within.locator("#gestures li", has=within.get_by_text(label, exact=True))
        within.get_by_role("button", name=button).click()

    def teach(self, label, count):
        self.page.fill("#label", label)
        self.page.fill("#count", str(count))
        self.press("Teach")

    def colours(self, canvas):
        """How many pixels of a canvas are clearly red, green and blue."""
        count = """(canvas) => {
            const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            pen.drawImage(canvas, 0, 0);
            const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
            return [0, 1, 2].map((c) => data.filter((value, n) =>
                n % 4 == c && [1, 2].every((d) => value > data[n - c + (c + d) % 3] + 25)).length);
        }"""
        return self.page.locator(canvas).evaluate(count)

    def stop(self):
        """What it has printed."""
        self.page.close()
        self.process.send_signal(signal.SIGINT)
        printed, errors = self.process.communicate(timeout=60)
        assert (self.process.returncode, self.faults) == (0, []), errors
        assert "Traceback" not in errors
        return [json.loads(line) for line in printed.splitlines()]


@pytest.fixture
def open_view(browser, tmp_path):
    pytest.importorskip("tornado")
    views = []

    def start(*words):
        views.append(View(browser, tmp_path, words))
        views[-1].open()
        return views[-1]

    yield start
    for view in views:
        view.page.close()
        view.process.kill()
