"""Runs the real server, and the console in real Chromium. Every test fails on an error in the browser's console."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

WRIT = os.environ["WRIT_BIN"]
AXE = Path(os.environ["WRIT_AXE"]).read_text()
SCREENSHOTS = os.environ.get("WRIT_SCREENSHOTS")
ENV = {name: value for name, value in os.environ.items() if not name.startswith("WRIT_")}
WIDE, PHONE = {"width": 1360, "height": 900}, {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.key = self.new_key("admin", "ann")
        self.log = folder / "serve.log"
        command = [WRIT, "serve", "--listen", "127.0.0.1:0", "--data", folder / "data", "--log-level", "debug"]
        self.process = subprocess.Popen(command, env=ENV, stderr=subprocess.PIPE, text=True)
        self.url = next(line["console"] for line in map(json.loads, self.process.stderr) if line["msg"] == "listening")
        with self.log.open("w") as log:
            self.copier = subprocess.Popen(["cat"], stdin=self.process.stderr, stdout=log)

    def run(self, *args, text=None):
        command = [WRIT, *args, "--data", self.folder / "data"]
        return subprocess.run(command, env=ENV, input=text, capture_output=True, text=True, check=True).stdout

    def new_key(self, role, name):
        return self.run("keys", "create", "--role", role, "--name", name).strip()

    def decide(self, agent, tool, **arguments):
        return json.loads(self.run("decide", text=json.dumps({"agent": agent, "tool": tool, "arguments": arguments})))


@pytest.fixture
def server(tmp_path):
    started = Server(tmp_path)
    yield started
    started.process.terminate()
    assert started.process.wait() == 0
    started.copier.wait()


@pytest.fixture
def demo_link():
    process = subprocess.Popen([WRIT, "demo", "--serve", "--listen", "127.0.0.1:0"], env=ENV, stdout=subprocess.PIPE, text=True)
    yield next(line.strip() for line in process.stdout if "http://" in line)
    process.terminate()
    assert process.wait() == 0


@pytest.fixture(scope="session")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(chromium):
    """Opens a tab with cookies of its own."""
    errors, contexts = [], []

    def open_tab(url, key=None, **options):
        contexts.append(chromium.new_context(**{"viewport": WIDE, **options}))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or errors.append(request.url))
        page.goto(url)
        if key:
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_role("link", name="Skip to the content")).to_be_attached()
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def inspect():
    """Holds a page to axe-core, wide and light, then narrow and dark. It must not scroll sideways."""

    def inspect_page(page, name):
        size = page.viewport_size
        page.evaluate(f"window.axe || (() => {{{AXE}}})()")
        for viewport, scheme in ((WIDE, "light"), (PHONE, "dark")):
            page.set_viewport_size(viewport)
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            found = page.evaluate("axe.run({resultTypes: ['violations']})")
            assert found["passes"], "axe-core checked nothing"
            assert [(name, scheme, v["id"], v["nodes"][0]["html"]) for v in found["violations"]] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], name
            if SCREENSHOTS:
                page.screenshot(path=f"{SCREENSHOTS}/{name}-{scheme}.png", full_page=True)
        page.set_viewport_size(size)
        page.emulate_media(color_scheme="light")

    return inspect_page
