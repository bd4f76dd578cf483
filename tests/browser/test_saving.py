"""Chats are saved as they happen, under reloads, crashes, second tabs and storage that refuses."""

import json
from pathlib import Path

from playwright.sync_api import expect

FIXTURES = Path(__file__).parents[1] / "fixtures"
CHAT = "?model=native"
STORED = """
    import tertulia.main as m
    records, _ = await m.saving.archive.records()
    sorted([item["text"] for item in record.items] for record in records)
"""


def send(app, text):
    app.page.get_by_role("textbox", name="Message").fill(text)
    app.page.get_by_role("button", name="Send", exact=True).click()


def say(app, text):
    count = texts(app).count()
    send(app, text)
    expect(texts(app)).to_have_count(count + 2)
    expect(app.page.locator("article[aria-busy=true]")).to_have_count(0)


def texts(app):
    return app.page.locator("[role=log] [data-text]")


def names(app):
    return app.page.locator(".saved .name")


def click(app, name):
    app.page.get_by_role("button", name=name, exact=True).first.click()


def choose(app, name, action):
    app.page.locator(".saved li", has_text=name).get_by_role("button").click()
    click(app, action)


def download(app, act):
    with app.page.expect_download() as coming:
        act()
    return coming.value.suggested_filename, Path(coming.value.path()).read_text("utf-8")


def upload(app, text):
    file = {"name": "chats.json", "mimeType": "application/json", "buffer": text.encode()}
    app.page.locator(".saved-data input").set_input_files(file)


def test_a_reload_or_crash_keeps_the_text_the_draft_and_the_history(open_app):
    app = open_app(CHAT, scripted={"replies": ["Half a reply and more"], "holdAfter": 3})
    app.page.get_by_label("System prompt").fill("Be brief.")
    send(app, "First")
    expect(texts(app)).to_have_text(["First", "Half a reply"])
    app.page.get_by_role("textbox", name="Message").press_sequentially("A draft")
    app.reload()
    expect(texts(app)).to_have_text(["First", "Half a reply"])
    expect(app.page.locator("article[aria-busy=true]")).to_have_count(0)
    expect(app.page.get_by_role("textbox", name="Message")).to_have_value("A draft")

    app.script(replies=["Cut by a crash"], holdAfter=2)
    send(app, "Second")
    expect(texts(app).last).to_have_text("Cut by")
    seen = json.dumps(app.script()["prompts"][0])
    assert all(said in seen for said in ("Be brief.", "First", "Half a reply"))
    app.py("""
        import asyncio, tertulia.main as m
        while m.saving.archive.last_words():
            await asyncio.sleep(0.05)
    """)
    session = app.page.context.new_cdp_session(app.page)
    session.send("Emulation.setScriptExecutionDisabled", {"value": True})  # so no last words
    app.page.close()
    after = open_app(CHAT, context=app.page.context)
    expect(texts(after)).to_have_text(["First", "Half a reply", "Second", "Cut by"])


def test_two_tabs_follow_each_other_and_never_overwrite(open_app):
    one = open_app(CHAT, scripted={"fallback": "From one."})
    say(one, "A")
    expect(names(one)).to_have_text(["A"])
    two = open_app(CHAT, context=one.page.context, scripted={"fallback": "From two."})
    say(two, "B")
    shared = ["A", "From one.", "B", "From two."]
    expect(texts(one)).to_have_text(shared)

    one.script(holdAfter=1)
    send(one, "C")
    expect(texts(two).nth(5)).to_have_text("From")
    say(two, "D")
    one.script(holdAfter=None)
    expect(one.page.locator(".toast")).to_contain_text("goes on here as a copy")
    for tab in (one, two):
        expect(names(tab)).to_have_count(2)
    assert one.py(STORED) == [
        [*shared, "C", "From ", "D", "From two."],
        [*shared, "C", "From one."],
    ]
    expect(texts(two.reload()).last).to_have_text("From two.")
    expect(texts(one.reload()).last).to_have_text("From one.")


def test_the_sidebar_searches_renames_exports_deletes_and_imports(open_app):
    app = open_app(CHAT, scripted={"replies": ["Köln は<b>ドイツ</b>です", "Fine", "Hush"]})
    expect(app.page.locator(".saved")).to_contain_text("appear here")
    say(app, "Where?")
    click(app, "New chat")
    say(app, "How are you?")
    click(app, "Temporary chat")
    say(app, "A secret")
    expect(names(app)).to_have_text(["How are you?", "Where?"])

    app.page.keyboard.press("Control+k")
    app.page.keyboard.type("どいつ KOLN")
    expect(app.page.locator(".saved mark")).to_have_text(["ドイツ"])
    names(app).click()
    expect(texts(app).first).to_have_text("Where?")
    app.page.get_by_role("searchbox").fill("")

    choose(app, "Where?", "Rename")
    expect(app.page.get_by_role("dialog").get_by_role("textbox")).to_be_focused()
    app.page.keyboard.type("A <i>city</i>\n")
    expect(names(app)).to_have_text(["A <i>city</i>", "How are you?"])
    name, markdown = download(app, lambda: choose(app, "city", "Export as Markdown"))
    assert name == "A i city i.md" and r"> Köln は\<b>ドイツ\</b>です" in markdown
    _, one = download(app, lambda: choose(app, "city", "Export as JSON"))
    _, everything = download(app, lambda: click(app, "Back up"))
    assert "How are you?" in everything and "secret" not in everything
    assert app.violations() == []

    choose(app, "city", "Delete")
    expect(texts(app)).to_have_count(0)
    click(app, "Undo")
    expect(texts(app)).to_have_count(2)
    choose(app, "city", "Delete")
    expect(names(app)).to_have_count(1)
    upload(app, everything.replace('"role":"user"', '"role":7'))
    expect(app.page.get_by_role("alert")).to_contain_text("Nothing was imported")
    for file, said in [(everything, "Imported 1 conversation."), (one, "already here")]:
        upload(app, file)
        expect(app.page.locator(".toast")).to_contain_text(said)
    upload(app, '[{"role": "user", "content": "Plain"}, {"role": "assistant", "content": "list"}]')
    expect(texts(app)).to_have_text(["Plain", "list"])
    expect(names(app.reload())).to_have_text(["Plain", "A <i>city</i>", "How are you?"])


def test_a_match_opens_at_its_message_on_any_branch(open_app):
    app = open_app(CHAT, scripted={})
    file = json.loads((FIXTURES / "backup-v1.json").read_text("utf-8"))
    file["conversations"][0]["items"] += [
        {"id": f"e{n}", "parent": "e2" if n == 6 else f"e{n - 1}", "role": "user", "text": f"#{n};"}
        for n in range(6, 300)
    ]
    upload(app, json.dumps(file))
    expect(texts(app).last).to_have_text("Firmer, please.")
    app.page.get_by_role("searchbox").fill("#120;")
    app.page.locator(".saved mark").click()
    expect(texts(app).filter(has_text="#120;")).to_be_in_viewport()


def test_a_room_is_saved_listed_and_reopened(open_app):
    app = open_app(f"{CHAT}#room", scripted={})
    box = app.page.get_by_role("textbox", name="Message")
    box.fill("Good evening, all")
    box.press("Enter")
    expect(texts(app).filter(has_text="Good evening, all")).to_have_count(1)
    box.fill("Half a thought")
    app.reload()
    expect(texts(app).filter(has_text="Good evening, all")).to_have_count(1)
    expect(box).to_have_value("Half a thought")
    click(app, "New chat")
    upload(app, (FIXTURES / "room-v1.json").read_text("utf-8"))
    expect(app.page.locator("article[data-speaker=Ada] [data-text]")).to_have_text("Tea, always.")
    expect(names(app)).to_have_count(2)


def test_full_storage_is_said_and_the_chat_is_saved_when_there_is_room(open_app, server):
    app = open_app(CHAT, scripted={}, wait=False)
    session = app.page.context.new_cdp_session(app.page)
    session.send("Storage.overrideQuotaForOrigin", {"origin": server.origin, "quotaSize": 1})
    app.ready()
    say(app, "Precious")
    expect(app.page.locator(".saved-trouble")).to_contain_text("Storage is full")
    assert "Precious" in download(app, lambda: click(app, "Back up"))[1]
    session.send("Storage.overrideQuotaForOrigin", {"origin": server.origin})
    say(app, "More")
    expect(app.page.locator(".saved-trouble")).to_be_hidden()
    expect(texts(app.reload())).to_have_count(4)


def test_blocked_storage_is_said_and_the_page_keeps_working(open_app):
    refuse = """for (const name of ["indexedDB", "localStorage", "sessionStorage"]) {
        const get = () => { throw new DOMException("", "SecurityError"); };
        Object.defineProperty(window, name, { get });
    }"""
    app = open_app(CHAT, scripted={}, init=refuse)
    expect(app.page.get_by_role("alert")).to_contain_text("blocks storage")
    say(app, "One")
    click(app, "New chat")
    say(app, "Two")
    names(app).last.click()
    expect(texts(app).first).to_have_text("One")


def test_erase_removes_all_of_this_copy_and_nothing_of_another(open_app):
    app = open_app(CHAT, scripted={})
    say(app, "Forget me")
    other = open_app(CHAT, context=app.page.context)
    scope = app.py("from tertulia.browser import site; site.current().scope")
    neighbour = scope.replace("tertulia%2F", "tertulia%2Fnext%2F")
    app.page.evaluate(
        """async (scopes) => { for (const scope of scopes) {
            localStorage.setItem(`${scope}:x`, "1");
            await caches.open(`${scope}:x`);
            const request = indexedDB.open(`${scope}:x`);
            await new Promise((done) => (request.onsuccess = done));
            request.result.close();
            const root = await navigator.storage.getDirectory();
            const folder = await root.getDirectoryHandle(`${scope}:x`, { create: true });
            await folder.getFileHandle("model", { create: true });
        }}""",
        [scope, neighbour],
    )
    click(app, "Erase everything")
    with other.page.expect_navigation(), app.page.expect_navigation():
        app.page.get_by_role("dialog").get_by_role("button", name="Erase everything").click()
    assert app.ready().py(STORED) == other.ready().py(STORED) == []
    left = app.page.evaluate("""async () => [
        ...Object.keys(localStorage),
        ...await caches.keys(),
        ...(await indexedDB.databases()).map((database) => database.name),
        ...await Array.fromAsync((await navigator.storage.getDirectory()).keys()),
    ]""")
    assert [name for name in left if name.endswith((":x", ":open:chat"))] == [f"{neighbour}:x"] * 4
