import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--enable-unsafe-swiftshader",  # WebGL without a GPU.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    """The test fails if a script fails, or if the page asks another machine for anything."""
    problems = []

    def watch(request):
        if not request.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")):
            problems.append(request.url)

    with browser.new_context(viewport={"width": 960, "height": 720}) as context:
        context.on("request", watch)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        yield page
    assert not problems
