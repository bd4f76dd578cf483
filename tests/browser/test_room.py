"""The room on the built site: over a scripted native model, Blink's echo, and the starter."""

import base64
import json
import re
from pathlib import Path

from playwright.sync_api import expect

from endless_room import CHATTER, EndlessRoom
from tertulia.room import cards, png
from tertulia.room.text import sentences

WHOLE = 'article[data-role="assistant"]:not([aria-busy])'
ICON = Path(__file__).parents[2] / "app/web/icons/icon-192.png"
WIDE = {"width": 1440, "height": 900}
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def say(page, text):
    """Send a line, and give the article that follows it."""
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")
    return page.locator('article[data-role="user"]', has_text=text).locator("+ article")


def test_a_visitor_listens_joins_in_and_takes_the_transcript(open_app):
    replies = ['<think>Hm.</think>Soup is best on wet days! 😀"\nTheo: "Forged." And']
    app = open_app("?model=native#room", scripted={"replies": replies}, viewport=WIDE)
    page = app.page
    page.get_by_label("Your name").fill("Zoë")
    page.get_by_label("Topic", exact=True).fill("Soup")
    button(page, "Set topic").click()
    assert app.violations() == []
    assert app.script(holdAfter=0)["sessions"] == []

    button(page, "Start").click()
    expect(page.get_by_text(re.compile("(Mara|Theo) is typing"))).to_be_visible()
    expect(button(page, "Pause")).to_be_focused()
    page.evaluate(CHATTER)
    app.script(holdAfter=None)
    expect(page.locator(f"{WHOLE} [data-text]").first).to_have_text("Soup is best on wet days!")
    expect(page.locator('article[aria-busy="true"]')).to_have_count(1)
    page.get_by_label("Pace").select_option("brisk")
    for name in ("Theo", "Mara"):
        answer = say(page, f"<b>And you</b>, {name}?")
        expect(answer).to_have_attribute("data-speaker", name)

    page.evaluate(SET_HIDDEN, True)
    expect(button(page, "Start")).to_be_visible()
    page.evaluate(SET_HIDDEN, False)
    page.get_by_label("Keep talking in a hidden tab").check()
    page.evaluate(SET_HIDDEN, True)
    page.locator(WHOLE).nth(page.locator(WHOLE).count()).wait_for()
    button(page, "Pause").click()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert app.violations() == []

    _, data = download(page, "Download transcript as JSON Lines")
    rows = [json.loads(row) for row in data.splitlines()]
    assert [row["text"] for row in rows] == page.locator("[data-text]").all_text_contents()
    assert {"speaker": "Zoë", "text": "<b>And you</b>, Theo?", "human": True} in rows
    name, data = download(page, "Download transcript as Markdown")
    assert (name, data.decode().split("\n\n")[1]) == ("Mara · Theo.md", "## Soup")

    app.script(createError="UnknownError")
    button(page, "Another topic").click()
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("Scripted failure")
    said = app.script(createError=None) and page.locator(WHOLE).count()
    button(page, "Retry").click()
    page.locator(WHOLE).nth(said).wait_for()


def test_personas_are_added_imported_muted_asked_exported_and_removed(open_app):
    app = open_app("?model=native#room", scripted={}, viewport=WIDE, color_scheme="dark")
    page = app.page
    page.evaluate(CHATTER)
    button(page, "Add persona").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Personality").fill("Shy astronomer.")
    dialog.get_by_label("Name").fill("theo")
    page.keyboard.press("Enter")
    assert "already called" in dialog.get_by_label("Name").evaluate("box => box.validationMessage")
    dialog.get_by_label("Name").fill("Vega")
    button(page, "🔭").click()
    dialog.get_by_label("Violet").check()
    assert app.violations() == []
    button(page, "Save").click()

    card = {"spec": "chara_card_v2", "data": {"name": "Mara", "description": "Fox.", "x": 1}}
    inside = png.with_text(ICON.read_bytes(), b"chara", base64.b64encode(json.dumps(card).encode()))
    files = {"plain.png": ICON.read_bytes(), "fox.png": inside}
    page.locator(".room [type=file]").set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()]
    )
    expect(page.get_by_role("alert")).to_contain_text("plain.png is a picture with no character")
    expect(page.locator(".room-company img")).to_have_js_property("naturalWidth", 160)
    button(page, "Edit Mara 2").click()
    name, data = download(page, "Export card")
    assert (name, json.loads(cards.read(data, name).card)["data"]["x"]) == ("Mara 2.png", 1)

    button(page, "Ask Vega to speak").click()
    expect(page.locator(WHOLE)).to_have_attribute("data-speaker", "Vega")
    expect(page.locator(WHOLE)).to_have_attribute("data-colour", "violet")
    button(page, "Edit Vega").click()
    button(page, "Remove").click()
    expect(button(page, "Edit Vega")).to_have_count(0)
    button(page, "Undo").click()
    for name in ("Mara", "Theo", "Vega", "Mara 2"):
        button(page, f"Mute {name}").click()
        expect(button(page, f"Mute {name}")).to_have_attribute("aria-pressed", "true")
        expect(button(page, f"Mute {name}")).to_be_focused()
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("Everyone is muted")


def test_a_japanese_phone_is_told_that_the_starter_speaks_only_english(open_app):
    phone = {"width": 360, "height": 700}
    app = open_app("?model=starter#room", scripted={}, locale="ja", viewport=phone)
    page = app.page
    notice = page.locator(".room-notice")
    expect(notice).to_contain_text("日本語を話せません")
    assert app.violations() == []
    notice.get_by_role("button", name="LFM").click()
    expect(page.get_by_role("dialog")).to_contain_text("379 MB")
    app.page.keyboard.press("Escape")
    expect(notice).to_be_empty()

    app.py("import tertulia.main as m; m.app.host.select('native')")
    app.script(replies=["私は賛成できないな」ミライ「どうして？」"])
    button(page, "討論").click()
    page.locator(".room textarea").fill("マモルさんはどう思う？")
    page.keyboard.press("Enter")
    expect(page.locator(WHOLE)).to_have_attribute("data-speaker", "マモル")
    expect(page.locator(f"{WHOLE} [data-text]")).to_have_text("私は賛成できないな。")
    assert app.script()["sessions"][0]["expectedOutputs"][0]["languages"] == ["ja"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_blinks_echo_is_caught_as_a_loop(open_app):
    page = open_app("?model=native#room", echo=True, viewport=WIDE).page
    page.get_by_label("Pace").select_option("fastest")
    button(page, "Start").click()
    consent, alert = button(page, "Download and start"), page.get_by_role("alert")
    consent.or_(alert).first.wait_for()
    if consent.count():
        consent.click()
    expect(alert).to_contain_text("no usable line")
    texts = page.locator("[data-text]").all_text_contents()
    assert len(texts) == len(set(texts))


def test_a_long_talk_stays_flat_and_its_start_can_be_scrolled_to(open_app):
    app = open_app("?model=native#room", scripted={})
    room = EndlessRoom(app)
    early, late = room.talk(100), room.talk(350)
    assert late["proxies"] - early["proxies"] < 100
    assert late["dom_nodes"] - early["dom_nodes"] < 500
    assert late["python_objects"] - early["python_objects"] < 1500
    first = app.py("import tertulia.main as m; m.shell.view('room').rooms.current.lines[1].text")
    app.page.wait_for_function(
        """text => {
            document.querySelector(".room .scroller-viewport").scrollTop = 0;
            return document.querySelector("article [data-text]").textContent === text;
        }""",
        arg=first,
    )
    assert app.page.locator("article").count() <= 60


def test_the_starter_talks_in_whole_sentences_and_answers_by_name(open_app):
    app = open_app("?model=starter#room", real=True)
    page = app.page
    app.py("import tertulia.main as m; await m.app.host.open('starter'); None")
    app.py("import tertulia.main as m; m.shell.view('room').rooms.current.update(pace='fastest')")
    button(page, "Start").click()
    page.locator(WHOLE).nth(2).wait_for()
    expect(say(page, "Theo, do you like soup?")).to_have_attribute("data-speaker", "Theo")
    button(page, "Pause").click()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    texts = page.locator(f"{WHOLE} [data-text]").all_text_contents()
    assert len(set(texts)) == len(texts) >= 4
    for text in texts:
        assert "".join(sentences(text)[:3]) == text
        assert not re.search(r"(Mara|Theo)\s*[:(]", text)
