import shutil

import pytest


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def chromium(playwright):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    browser = playwright.chromium.launch(executable_path=program)
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    """It reaches only this machine, and no script may fail."""
    page, errors = chromium.new_page(viewport={"width": 1600, "height": 1000}), []
    page.on("pageerror", lambda error: page.url.startswith("file:") and errors.append(error))
    page.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "file:", "blob:")),
        lambda route: route.abort(),
    )
    yield page
    page.close()
    assert not errors
