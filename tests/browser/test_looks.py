"""Every view, in each language, colour scheme and width: accessible, and within the screen."""

import pytest
from playwright.sync_api import expect

from chatting import Chatting

FILLED_WHEN = {"models": "SmolLM2", "lab": "shader-f16", "room": "", "playground": ""}
STICKING_OUT = """() => [...document.querySelectorAll("main *, dialog *")]
    .filter((node) => node.checkVisibility() && !node.closest("pre, table, svg"))
    .filter((node) => node.getBoundingClientRect().right > innerWidth + 1)
    .map((node) => node.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize(
    ("locale", "scheme", "width"),
    [("de-DE", "dark", 360), ("ja-JP", "light", 768), ("en-GB", "dark", 1440)],
)
def test_every_view_and_the_consent_dialog(open_app, locale, scheme, width):
    app = open_app(locale=locale, color_scheme=scheme, viewport={"width": width, "height": 800})
    page = app.page
    expect(page.locator("html")).to_have_attribute("lang", locale[:2])
    for view, text in FILLED_WHEN.items():
        page.evaluate("view => { location.hash = view }", view)
        expect(page.locator("#navigation [aria-current]")).to_have_attribute("href", f"#{view}")
        expect(page.locator("#view")).to_contain_text(text)
        assert (app.violations(), page.evaluate(STICKING_OUT)) == ([], []), view
    page.fill("#message", "Hello")
    page.press("#message", "Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert (app.violations(), page.evaluate(STICKING_OUT)) == ([], [])


def test_a_phone_works_by_keyboard_and_honours_reduced_motion(open_app):
    phone = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}
    chat = Chatting(open_app(scripted={"holdAfter": 0}, **phone))
    page = chat.page
    expect(chat.box).to_be_focused()
    page.keyboard.type("Hello")
    page.keyboard.press("Enter")
    expect(chat.replies).to_have_attribute("aria-busy", "true")
    assert page.evaluate("document.getAnimations().length") == 0
    page.keyboard.press("Escape")
    expect(chat.box).to_have_value("Hello")
    chat.button("Menu").press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Room")).to_be_focused()
    page.keyboard.press("Enter")
    expect(chat.button("Start")).to_be_visible()
    expect(chat.button("Menu")).to_be_focused()
