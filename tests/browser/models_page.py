"""Helpers for tests that use the models view and the consent dialog."""

from playwright.sync_api import expect

FILES = """async () => {
    const sizes = {};
    for await (const [name, folder] of await navigator.storage.getDirectory()) {
        if (!name.endsWith(":models")) continue;
        for await (const [file, handle] of folder) sizes[file] = (await handle.getFile()).size;
    }
    return sizes;
}"""


def card(app, name):
    return app.page.get_by_role("region", name=name, exact=True)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def expect_stored(app, name):
    expect(card(app, name).get_by_text("On this device")).to_be_visible()


def files(app):
    """The size of each file that the models take on disk."""
    return app.page.evaluate(FILES)


def go(app, view):
    app.page.locator("#navigation").get_by_role("link", name=view).click()


def replies(app):
    """The text of each whole reply."""
    return app.page.locator("article[data-role=assistant]:not([aria-busy=true]) [data-text]")
