import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import TIMEOUT_SECONDS, ServedDriver
from tests.ui.widget_rects import watch_widgets


@pytest.fixture(scope="module")
def chromium():
    """A headless Chromium. Playwright's event loop must end before other modules' tests run."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need chromium on PATH; scripts/test installs it"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        with contextlib.closing(browser):
            yield browser


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


@pytest.fixture
def new_page(chromium, stack):
    """A function that opens an address in a browser profile of its own. Script errors fail."""
    errors = []

    def open_page(address, size=(800, 600), **options):
        context = chromium.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        stack.callback(context.close)
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield open_page
    assert errors == []


@pytest.fixture
def served(scratch, stack, monkeypatch):
    """An editor with an empty document, and its server, as `glife view --browser` has them."""
    watch_widgets(monkeypatch.setattr)
    monkeypatch.setenv("HOME", str(scratch))
    return stack.enter_context(contextlib.closing(ServedDriver(scratch)))
