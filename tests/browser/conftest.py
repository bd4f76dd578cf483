"""The site is built once a run, and served as GitHub Pages would serve it, under a sub-path."""

import pytest
from playwright.sync_api import sync_playwright

from faulty_host import Host
from harness import Opener, launch
from tertulia.site.build import build
from tertulia.site.serve import Server


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build(folder)
    return folder


@pytest.fixture(scope="session")
def server(dist):
    """Add to `server.sites` to serve another folder on the same origin."""
    with Server({"/tertulia/": dist}).running() as running:
        yield running


@pytest.fixture(scope="session")
def site_url(server):
    return f"{server.origin}/tertulia/"


@pytest.fixture
def host(dist):
    """The site on an origin of its own, from a server that can be made to fail."""
    with Host(dist).running() as running:
        yield running
        running.mend()


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="session")
def browser(chromium):
    """Its LanguageModel says "unavailable"."""
    with chromium.launch(**launch("chromium", "chromium-browser")) as launched:
        yield launched


@pytest.fixture(scope="session")
def echo_browser(chromium):
    with chromium.launch(**launch("chromium-headless-shell")) as launched:
        yield launched


@pytest.fixture(scope="session")
def profile(chromium, tmp_path_factory):
    with chromium.launch_persistent_context(
        tmp_path_factory.mktemp("profile"), **launch("chromium", "chromium-browser")
    ) as context:
        yield context


@pytest.fixture
def open_app(request):
    """Call it to get an `App`. `harness.Opener` lists the arguments."""
    opener = Opener(request)
    yield opener
    opener.close()


@pytest.fixture(scope="module")
def open_shared_app(request):
    """As `open_app`, for a module's own fixture that shares one tab between its tests."""
    opener = Opener(request)
    yield opener
    opener.close()
