"""Consent, the models view, and models that people bring."""

import re

import pytest
from playwright.sync_api import expect

import ggufs
from chatting import Chatting
from mock_hub import Hub
from models_page import card, expect_stored, files, go, press, replies
from tertulia.models.catalog import HUB

PHONE = {
    "user_agent": "Mozilla/5.0 (Linux; Android 14) Chrome/150 Mobile Safari/537.36",
    "init": "Object.defineProperty(navigator, 'deviceMemory', {value: 4})",
    "viewport": {"width": 360, "height": 740},
}
ASK_ABOUT_A_PICTURE = """
    import js, tertulia.main as main
    from tertulia.browser import ffi
    from tertulia.session.messages import Media, Message
    from tertulia.session.options import Expected, PromptOptions, Sampling, SessionOptions

    async def ask(colour):
        canvas = js.OffscreenCanvas.new(64, 64)
        pen = canvas.getContext("2d")
        pen.fillStyle = colour
        pen.fillRect(0, 0, 64, 64)
        picture = Media("image", "image/png", await ffi.read(await canvas.convertToBlob()))
        greedy = Sampling(temperature=0, top_k=1)
        options = SessionOptions(inputs=(Expected("image"),), sampling=greedy)
        session = await (await main.app.engine()).create(options)
        question = Message("user", (picture, "What colour is this?"))
        reply = await session.prompt((question,), PromptOptions(max_tokens=16))
        session.destroy()
        return reply.text

    [await ask(colour) for colour in colours]
"""


@pytest.fixture
def hub():
    with Hub().running() as running:
        yield running


def choose(app, *paths):
    with app.page.expect_file_chooser() as chooser:
        press(app.page, "Choose files")
    chooser.value.set_files(paths)


def look_up(app, address):
    app.page.get_by_role("textbox", name="Hugging Face page").fill(address)
    app.page.keyboard.press("Enter")


def use(app, name):
    press(card(app, name), "Use")
    expect(card(app, name).get_by_text("Running")).to_be_visible()


def test_the_first_send_asks_and_falls_back_to_the_starter(open_app):
    app = open_app()
    page, asked = app.page, []
    page.context.route(f"{HUB}/**", lambda route: (asked.append(route.request.url), route.abort()))
    dialog = page.get_by_role("dialog")

    Chatting(app).send("Say hi.")
    expect(dialog.get_by_role("radio", name="LFM2.5 350M Recommended")).to_be_checked()
    for fact in ("379 MB", "LFM Open License", "US$10 million", "tiny, English only", "Prompt API"):
        expect(dialog).to_contain_text(fact)
    assert app.violations() == []
    page.keyboard.press("Escape")
    expect(page.get_by_role("textbox", name="Message", exact=True)).to_have_value("Say hi.")
    assert (asked, files(app)) == ([], {})

    press(page, "Send")
    press(dialog, "Download and start")
    expect(dialog.get_by_role("alert")).to_contain_text("huggingface.co cannot be reached")
    expect(dialog.get_by_role("radio", name="SmolLM2 135M")).to_be_checked()
    press(dialog, "Download and start")
    expect(page.locator("article[data-role=assistant] [data-text]")).to_contain_text(
        re.compile(r"\w"), timeout=90_000
    )
    expect(page.locator("article[data-role=user] [data-text]")).to_have_text(["Say hi."])
    assert len(asked) == 1


def test_a_phone_is_warned_before_a_large_model(open_app, hub):
    app = open_app("?model=qwen3-1.7b", **PHONE)
    hub.stand_in(app.page.context)
    dialog = app.page.get_by_role("dialog")
    Chatting(app).send("hello")
    expect(dialog.get_by_role("radio", name="Qwen3 1.7B")).to_be_checked()
    expect(dialog).to_contain_text("Qwen3 1.7B probably needs more memory")
    dialog.get_by_role("link", name="See all models").click()

    press(card(app, "Qwen3 1.7B"), "Download")
    expect(dialog).to_contain_text("may not fit in memory")
    press(dialog, "Cancel")
    assert (hub.requests, app.violations()) == ([], [])
    assert app.page.locator(".page").evaluate("page => page.scrollWidth <= page.clientWidth")


def test_the_native_model_is_offered_when_the_browser_can_download_it(open_app):
    app = open_app("?model=native#models", echo=True)
    expect(card(app, "Built-in model")).to_contain_text("can download its own model")
    go(app, "Playground")
    Chatting(app).send("hello")
    expect(app.page.get_by_role("radio", name="Built-in model")).to_be_checked()
    press(app.page, "Download and start")
    expect(replies(app)).to_have_count(1)
    go(app, "Models")
    expect(card(app, "Built-in model")).to_contain_text("only echoes")


def test_what_cannot_chat_is_refused_with_its_cause(open_app, hub, tmp_path):
    app = open_app("#models")
    whole = ggufs.model(tmp_path / "whole.gguf")[0].read_bytes()
    (tmp_path / "<b>page.gguf").write_text("<!doctype html>")
    (tmp_path / "half.gguf").write_bytes(whole[: len(whole) // 2])
    with (tmp_path / "huge.gguf").open("wb") as huge:
        huge.write(whole)
        huge.truncate(2_500_000_000)
    ggufs.model(tmp_path / "base.gguf", template=None)
    part = ggufs.model(tmp_path / "split.gguf", tensors_per_file=8)[1].name
    alert = app.page.get_by_role("alert")
    for name, cause in {
        "<b>page.gguf": "is not a GGUF file",
        "half.gguf": "is cut short",
        "huge.gguf": "is too large: it has 2.5 GB",
        "base.gguf": "has no chat template",
        part: "is split into 3 files",
    }.items():
        choose(app, tmp_path / name)
        expect(alert).to_contain_text(f"{name} {cause}")

    hub.files["base.gguf"] = (tmp_path / "base.gguf").read_bytes()
    look_up(app, f"{hub.origin}/base.gguf")
    press(app.page.locator(".found"), "Download")
    expect(alert).to_contain_text("base.gguf has no chat template")
    assert files(app) == {}


def test_own_models_chat_and_switching_keeps_the_conversation(open_app, hub, tmp_path):
    app = open_app("#models")
    hub.stand_in(app.page.context)
    for path in ggufs.model(tmp_path / "Hybrid.gguf", ggufs.TINY_HYBRID, tensors_per_file=16):
        hub.files[f"maker/hybrid-GGUF/{path.name}"] = path.read_bytes()
    look_up(app, " https://huggingface.co/maker/hybrid-GGUF/tree/main ")
    expect(app.page.locator(".found")).to_contain_text("apache-2.0")
    assert hub.starts == []
    press(app.page.locator(".found"), "Download")
    expect_stored(app, "Hybrid")
    choose(app, *ggufs.model(tmp_path / "Plain.gguf"))
    expect_stored(app, "Plain")

    hybrid = card(app, "Hybrid")
    hybrid.get_by_text("Settings").click()
    hybrid.get_by_label("Context").select_option(label="1,024 tokens, 209 kB of memory")
    assert app.violations() == []
    go(app, "Playground")
    for count, text in enumerate(("first words", "more words"), 1):
        Chatting(app).send(text)
        expect(replies(app)).to_have_count(count)
    expect(app.page.locator("#model-name")).to_have_text("Hybrid")
    meter = app.page.get_by_role("meter")
    expect(meter).to_have_attribute("aria-valuemax", "1024")
    before = int(meter.get_attribute("aria-valuenow"))

    [old_engine] = [worker for worker in app.page.workers if worker.url.startswith("blob:")]
    go(app, "Models")
    with old_engine.expect_event("close"):
        use(app, "Plain")
    go(app, "Playground")
    Chatting(app).send("last words")
    expect(replies(app)).to_have_count(3)
    expect(meter).not_to_have_attribute("aria-valuemax", "1024")
    assert int(meter.get_attribute("aria-valuenow")) > before


def test_a_picture_reaches_a_model_that_came_with_its_projector(open_app, tmp_path):
    app = open_app("#models")
    weights = ggufs.model(tmp_path / "Seeing.gguf", endless=True)
    choose(app, ggufs.projector(tmp_path / "mmproj.gguf"), *weights)
    expect(card(app, "Seeing")).to_contain_text("Sees images")
    use(app, "Seeing")
    red, blue, red_again = app.py(ASK_ABOUT_A_PICTURE, colours=["red", "blue", "red"])
    assert red == red_again != blue
