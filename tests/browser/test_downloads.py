"""Downloads under real faults. The site is a fork's, whose models are on the mock hub."""

import json
import random

import pytest
from playwright.sync_api import expect

import ggufs
from chatting import Chatting
from harness import launch
from mock_hub import Hub
from models_page import card, expect_stored, files, go, press, replies
from tertulia.site.build import build

SIZE, HALF = 4_000_000, 2_000_000


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    model = ggufs.model(tmp_path_factory.mktemp("gguf") / "m.gguf")[0].read_bytes()
    return model + random.Random(0).randbytes(SIZE - len(model))


@pytest.fixture
def hub(data):
    with Hub().running() as running:
        running.offer("tiny", data)
        yield running


@pytest.fixture(scope="module")
def fork_url(server, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fork")
    with Hub() as hub:
        fields = [f"{key} = {json.dumps(value)}" for key, value in hub.offer("tiny", data).items()]
    (folder / "fork.toml").write_text("\n".join(['default_model = "tiny"', "[[model]]", *fields]))
    build(folder / "dist", folder / "fork.toml", with_starter=False)
    server.sites["/models-fork/"] = folder / "dist"
    return f"{server.origin}/models-fork/"


@pytest.fixture
def visit(open_app, fork_url, hub):
    def visit(address="#models", **options):
        app = open_app(fork_url + address, **options)
        if "context" not in options:
            hub.stand_in(app.page.context)
        return app

    return visit


def start_and_stall(app, hub):
    hub.faults = [("stall", HALF)]
    press(card(app, "Tiny"), "Download")
    expect(card(app, "Tiny")).to_contain_text("50%")


def test_a_download_survives_a_closed_tab_a_cancel_and_a_cut(visit, hub):
    first = visit()
    start_and_stall(first, hub)
    first.page.close()

    app = visit(context=first.page.context)
    tiny = card(app, "Tiny")
    expect(tiny).to_contain_text("2 MB of 4 MB downloaded")
    hub.faults = [("stall", 1_000_000), ("cut", 500_000)]
    press(tiny, "Resume")
    expect(tiny).to_contain_text("75%")
    press(tiny, "Cancel")
    expect(tiny.get_by_role("button", name="Resume")).to_be_focused()
    press(tiny, "Resume")
    retry = app.page.get_by_role("button", name="Retry")
    expect(retry.or_(tiny.get_by_text("On this device"))).to_be_visible()
    if retry.count():  # the browser dropped all that came before the cut, so it got no further
        retry.click()
    expect_stored(app, "Tiny")
    assert hub.starts[:3] == [0, HALF, 3_000_000]
    assert hub.starts[3] >= 3_000_000
    expect(app.page.get_by_text("Models take 4 MB of storage")).to_be_visible()

    press(tiny, "Delete Tiny")
    press(app.page.get_by_role("dialog"), "Delete")
    expect(tiny.get_by_role("button", name="Download")).to_be_focused()
    assert files(app) == {}


def test_after_an_eviction_each_failure_has_a_sentence_and_a_retry(visit, hub, server):
    app = visit()
    expect(card(app, "Tiny")).to_be_visible()
    evict = {"origin": server.origin, "storageTypes": "file_systems"}
    app.page.context.new_cdp_session(app.page).send("Storage.clearDataForOrigin", evict)
    failures = [
        (401, "refused the download (401)"),
        (404, "has nothing at that address"),
        (429, "too many requests"),
        ("no-cors", "huggingface.co cannot be reached"),
        (("body", b"<!doctype html>Sign in"), "something that is not a model"),
        ("flip", "does not match its size or checksum"),
    ]
    hub.faults = [fault for fault, _ in failures]
    press(card(app, "Tiny"), "Download")
    for _, sentence in failures:
        expect(app.page.get_by_role("alert")).to_contain_text(sentence)
        assert files(app) == {}
        press(app.page, "Retry")
    expect_stored(app, "Tiny")


def test_a_stall_is_noticed_and_retry_resumes(visit, hub):
    app = visit()
    app.py("from tertulia.models import download; download.STALL_SECONDS = 2")
    start_and_stall(app, hub)
    expect(app.page.get_by_role("alert")).to_contain_text("has stopped sending")
    app.py("download.STALL_SECONDS = 60")
    press(app.page, "Retry")
    expect_stored(app, "Tiny")
    assert hub.starts == [0, HALF]


def test_a_small_quota_is_named_and_leaves_no_debris(visit, hub, server):
    app = visit()
    devtools = app.page.context.new_cdp_session(app.page)

    def limit(quota):
        devtools.send("Storage.overrideQuotaForOrigin", {"origin": server.origin, **quota})

    limit({"quotaSize": HALF})
    press(card(app, "Tiny"), "Download")
    expect(app.page.get_by_role("alert")).to_contain_text("needs 4 MB of storage")
    assert (hub.requests, files(app)) == ([], {})

    limit({})
    start_and_stall(app, hub)
    limit({"quotaSize": HALF})  # something else fills the disk meanwhile
    hub.resume.set()
    expect(app.page.get_by_role("alert")).to_contain_text("needs 4 MB of storage")
    assert files(app) == {}


def test_two_tabs_share_one_download(visit, hub):
    first = visit()
    start_and_stall(first, hub)
    second = visit(context=first.page.context)
    press(card(second, "Tiny"), "Resume")
    expect(card(second, "Tiny")).to_contain_text("50%")
    hub.resume.set()
    expect_stored(second, "Tiny")
    expect_stored(first, "Tiny")
    assert hub.starts == [0]

    press(card(second, "Tiny"), "Delete Tiny")
    press(second.page.get_by_role("dialog"), "Delete")
    expect(card(first, "Tiny").get_by_role("button", name="Download")).to_be_visible()


def test_weights_bypass_the_service_worker(open_app):
    app = open_app("#models", service_workers="allow")
    app.page.wait_for_function("() => crossOriginIsolated && navigator.serviceWorker.controller")
    with app.page.expect_response("**/*.gguf") as weights:
        press(card(app, "SmolLM2 135M"), "Download")
    assert (weights.value.status, weights.value.from_service_worker) == (206, False)


@pytest.fixture
def blocked_profile(chromium, tmp_path):
    """A profile whose owner allows no site to store anything."""
    (tmp_path / "Default").mkdir()
    blocked = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (tmp_path / "Default/Preferences").write_text(json.dumps(blocked))
    options = launch("chromium", "chromium-browser")
    with chromium.launch_persistent_context(tmp_path, **options) as context:
        yield context


def test_with_storage_blocked_the_model_runs_for_this_visit(blocked_profile, visit, hub):
    hub.stand_in(blocked_profile)
    app = visit(context=blocked_profile)
    expect(app.page.get_by_text("lasts only until you close")).to_be_visible()
    start_and_stall(app, hub)
    press(card(app, "Tiny"), "Cancel")
    go(app, "Playground")
    Chatting(app).send("hello")
    press(app.page, "Download and start")
    expect(replies(app)).to_have_count(1)
    assert hub.starts == [0, HALF]


def test_a_model_that_crashed_the_page_is_not_loaded_unasked(visit, hub):
    first = visit("")
    context = first.page.context
    context.route("**/wllama.wasm", lambda route: None)  # the load waits here
    Chatting(first).send("hello")
    with context.expect_event("request", lambda request: request.url.endswith("wllama.wasm")):
        press(first.page, "Download and start")
    while "loading" not in json.dumps(context.storage_state()):
        first.page.wait_for_timeout(50)
    with first.page.expect_event("crash"), pytest.raises(Exception, match=r"ERR_ABORTED|crash"):
        first.page.goto("chrome://crash")
    context.unroute("**/wllama.wasm")

    app = visit("", context=context)
    Chatting(app).send("hello again")
    expect(app.page.get_by_role("dialog")).to_contain_text("crashed while loading Tiny")
    assert app.py("import tertulia.main as main; main.app.host.engine") is None
    app.page.get_by_role("radio", name="Tiny").check()
    press(app.page, "Load and start")
    expect(replies(app)).to_have_count(1)
