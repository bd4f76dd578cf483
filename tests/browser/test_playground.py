"""The playground in a browser, on a scripted native model."""

import json
import re

import pytest
from playwright.sync_api import expect

from chatting import Chatting

RICH = """## Plan

Some **bold** and **日本語（太字）**です, $e^{i\\pi}$ for $5 and $6.

1. One
2. Two
   - nested

```python
def f(x):

    return `x` + 1
```

$$
a
- b
$$

| a | b |
|--:|---|
| 1 | 2 |

The end 👩‍👩‍👧."""

HOSTILE = """<script>window.owned = 1</script>
<img src="http://127.0.0.1:9/a" onerror="window.owned = 1">
![picture](http://127.0.0.1:9/b) [run](javascript:window.owned=1) <style>* {display: none}</style>
$\\includegraphics{http://127.0.0.1:9/c}$ $\\href{javascript:window.owned=1}{x}$"""


@pytest.fixture(scope="module")
def shared(open_shared_app):
    permissions = ["clipboard-read", "clipboard-write"]
    return open_shared_app(scripted={}, permissions=permissions)


@pytest.fixture
def chat(shared):
    chat = Chatting(shared)
    chat.new()
    shared.script(replies=[], prompts=[], sessions=[], holdAfter=None, contextWindow=4096, delay=0)
    return chat


def history(chat):
    return [message["content"] for message in chat.app.script()["prompts"][-1]["history"]]


def test_a_reply_streams_and_the_session_is_made_once(chat):
    chat.box.fill("Hello")
    assert chat.app.script(replies=["one two three"], holdAfter=2)["sessions"] == []
    chat.box.press("Enter")
    expect(chat.replies.locator("[data-text]")).to_have_text("one two")
    expect(chat.replies).to_have_attribute("aria-busy", "true")
    expect(chat.page.locator("#announcer")).not_to_contain_text("one")
    chat.app.script(holdAfter=None)
    assert chat.finished() == "one two three"
    expect(chat.page.locator("#announcer")).to_have_text("one two three")
    expect(chat.replies).to_contain_text(re.compile(r"s to first token · [\d.,]+ tokens/s"))
    chat.say("Again")
    [session] = chat.app.script()["sessions"]
    assert "initialPrompts" not in session
    chat.box.fill("three more words")
    expect(chat.page.locator(".meter")).to_have_text("8 / 4,096 tokens+3 for the draft")


def test_enter_sends_but_not_with_shift_or_from_an_ime(chat):
    chat.box.fill("one")
    chat.box.press("Shift+Enter")
    session = chat.page.context.new_cdp_session(chat.page)
    session.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    key = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    session.send("Input.dispatchKeyEvent", key)
    session.send("Input.insertText", {"text": "二"})
    session.send("Input.dispatchKeyEvent", key)  # Safari's order: after the composition has ended
    expect(chat.box).to_have_value("one\n二")
    assert chat.app.script()["prompts"] == []
    chat.box.press("Enter")
    expect(chat.log.locator("[data-role=user] [data-text]")).to_have_text("one\n二")


def test_stop_keeps_what_is_shown_and_the_model_remembers_it(chat):
    chat.say("First")
    chat.app.script(replies=["one two three"], holdAfter=2)
    chat.send("Count")
    expect(chat.replies.last).to_contain_text("one two")
    chat.button("Stop").click()
    assert chat.finished() == "one two"
    expect(chat.replies.last).to_contain_text("Stopped")
    chat.app.script(holdAfter=None)
    chat.say("Next")
    assert history(chat) == ["First", "Scripted reply 1.", "Count", "one two "]
    assert len(chat.app.script()["sessions"]) == 1


def test_a_new_system_prompt_marks_a_break_and_offers_to_carry_over(chat):
    chat.say("First")
    destroyed = chat.app.script()["destroyed"]
    chat.system.fill("Be kind")
    expect(chat.log).to_contain_text("The model starts afresh")
    assert chat.app.script()["destroyed"] == destroyed + 1
    chat.say("Second")
    assert history(chat) == ["Be kind"]
    chat.button("Carry the conversation over").click()
    chat.say("Third")
    assert history(chat)[:2] == ["Be kind", "First"]


def test_overflow_is_shown_and_an_oversized_message_is_kept(chat):
    chat.app.script(contextWindow=20)
    for number in range(3):
        chat.say(f"message {number} of five words")
    forgotten = chat.log.locator("article", has_text="no longer sees")
    expect(forgotten.locator("[data-text]")).to_have_text(
        ["message 0 of five words", "Scripted reply 1."]
    )
    chat.send("word " * 30)
    expect(chat.alert).to_contain_text(re.compile("30 tokens.* 20"))
    expect(chat.box).to_have_value("word " * 30)
    expect(chat.replies).to_have_count(3)


def test_a_failure_keeps_the_text_so_far_and_can_be_retried(chat):
    chat.app.script(replies=[{"chunks": ["Half "], "error": "UnknownError"}, "Whole."])
    chat.send("Hello")
    expect(chat.replies).to_contain_text("Interrupted")
    chat.button("Retry").click()
    expect(chat.replies.locator("[data-text]")).to_have_text("Whole.")
    expect(chat.alert).to_have_count(0)


def test_markdown_ends_the_same_whole_or_character_by_character(chat):
    chat.app.script(replies=[["<think>Hm.</think>" + RICH]])
    chat.say("Whole")
    reply = chat.replies.last
    expect(reply.locator("strong")).to_have_text(["bold", "日本語（太字）"])
    expect(reply.locator("math")).to_have_count(2)
    expect(reply.locator(".hljs-keyword")).to_have_text(["def", "return"])
    expect(reply.get_by_text("Hm.")).to_be_hidden()
    reply.get_by_role("button", name="Copy code").click()
    expect(reply.locator(".code use[href='#icon-check']")).to_have_count(1)
    copied = chat.page.evaluate("navigator.clipboard.readText()")
    assert copied == "def f(x):\n\n    return `x` + 1"
    assert chat.app.violations() == []
    differences = chat.app.py(
        """
        from tertulia.browser.dom import el
        from tertulia.browser.markdown import Markdown
        from tertulia.ui import prose
        markdown, differences = await Markdown.load(), []
        for step in (1, 3, 7):
            node = el("div")
            stream = prose.Stream(markdown, node)
            for end in range(step, len(text) + step, step):
                stream.draw(text[:end])
                whole = markdown.render(text[:end]).textContent
                if "".join(node.textContent.split()) != "".join(whole.split()):
                    differences.append(text[:end])
        differences
        """,
        text=RICH.replace("$", ""),
    )
    assert differences == []


def test_markup_from_the_user_or_the_model_stays_text(chat):
    requests = []
    chat.page.on("request", lambda request: requests.append(request.url))
    chat.app.script(replies=[HOSTILE])
    chat.say(HOSTILE)
    expect(chat.replies.locator(".maths[data-done]")).to_have_count(2)
    assert chat.texts()[0] == HOSTILE
    assert "<script>window.owned = 1</script>" in chat.texts()[1]
    assert chat.log.locator("script, style, img, [href^=javascript], [src]").count() == 0
    assert chat.page.evaluate("window.owned") is None
    assert [url for url in requests if ":9/" in url] == []


def test_scrolling_follows_the_stream_until_the_reader_scrolls_up(chat):
    viewport = chat.page.locator(".scroller-viewport")
    at_end = "box => box.scrollHeight - box.scrollTop - box.clientHeight < 2"
    chat.app.script(replies=[[f"Paragraph {n}.\n\n" for n in range(90)]], holdAfter=50)
    chat.send("Go")
    expect(chat.page.get_by_text("Paragraph 49.")).to_be_in_viewport()
    viewport.evaluate("box => { box.scrollTop = 100 }")
    expect(chat.button("Jump to the end")).to_be_visible()
    chat.app.script(holdAfter=None)
    chat.finished()
    assert viewport.evaluate("box => box.scrollTop") == 100
    chat.button("Jump to the end").click()
    chat.page.wait_for_function(at_end, arg=viewport.element_handle())


def test_a_long_chat_is_windowed_and_can_be_scrolled_to_its_start(chat):
    chat.app.py("""
        import tertulia.main as main
        from tertulia.chats.chat import Chat, Entry
        long = Chat(temporary=True)
        for n in range(200):
            long.add(Entry("assistant" if n % 2 else "user", f"Message {n}."))
        main.shell.view("playground").open(long)
    """)
    expect(chat.page.get_by_text("Message 199.")).to_be_in_viewport()
    chat.page.wait_for_function("""() => {
        document.querySelector(".scroller-viewport").scrollTop = 0;
        return document.querySelector("article").textContent.startsWith("Message 0.");
    }""")
    assert chat.log.locator("article").count() <= 60


def test_edit_regenerate_and_branch_keep_the_alternatives(chat):
    chat.say("One")
    chat.say("Two")
    chat.replies.last.get_by_role("button", name="Regenerate").click()
    expect(chat.replies.last).to_contain_text("2/2")
    chat.edit(chat.log.locator("article").first, "Uno")
    assert (chat.finished(), history(chat)) == ("Scripted reply 4.", [])
    chat.button("Previous version").click()
    expect(chat.replies).to_have_count(2)
    assert chat.texts() == ["One", "Scripted reply 1.", "Two", "Scripted reply 3."]
    chat.replies.first.get_by_role("button", name="Branch from here").click()
    expect(chat.button("Show what came next")).to_be_visible()
    chat.say("Dos")
    assert history(chat) == ["One", "Scripted reply 1."]


def test_the_set_up_reaches_the_model_and_travels_in_a_link(chat, open_app):
    page = chat.page
    chat.button("Set-up").click()
    constraint = page.get_by_role("textbox", name="Response constraint")
    constraint.fill('{"type": ')
    expect(constraint).to_have_accessible_description(re.compile("line 1"))
    expect(page.get_by_role("spinbutton", name="Seed")).to_be_disabled()
    expect(page.get_by_text("ignores the disabled settings")).to_be_visible()
    chat.button("List").click()
    chat.button("Replace").click()
    page.get_by_role("textbox", name="Reply prefix").fill("[")
    chat.button("Add an example").click()
    page.get_by_role("textbox", name="Example input").fill("Fruit?")
    page.get_by_role("textbox", name="Example reply").fill('["pear"]')
    chat.system.fill("日本語で")
    chat.app.script(replies=['"*a*", "\\"b"]'])
    assert json.loads(chat.say("Letters?")) == ["*a*", '"b']
    [asked] = chat.app.script()["prompts"]
    assert asked["options"]["responseConstraint"]["maxItems"] == 5
    assert asked["input"][-1] == {"role": "assistant", "content": "[", "prefix": True}
    assert history(chat) == ["日本語で", "Fruit?", '["pear"]']
    assert chat.app.violations() == []
    chat.button("Get code").click()
    expect(page.get_by_role("dialog").locator("code")).to_contain_text(["Fruit?", "Fruit?"])
    page.keyboard.press("Escape")
    chat.button("Copy link").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    chat.button("Set-up").click()

    other = Chatting(open_app(page.evaluate("navigator.clipboard.readText()"), scripted={}))
    expect(other.system).to_have_value("日本語で")
    expect(other.page.get_by_role("textbox", name="Example input")).to_have_value("Fruit?")
    assert other.app.script()["sessions"] == []


def test_tool_calls_show_in_the_transcript(chat):
    chat.button("Set-up").click()
    chat.page.get_by_role("checkbox", name="Calculator").check()
    chat.button("Set-up").click()
    call = {"tool": "calculator", "arguments": {"expression": "17 * 23"}}
    chat.app.script(replies=[json.dumps(call), '{"tool": "none"}', "It is 391."])
    assert chat.say("What is 17 times 23?") == "It is 391."
    expect(chat.replies.locator(".call")).to_contain_text(re.compile(r"17 \* 23.*391"))


def test_the_language_switch_translates_in_place(chat):
    chat.say("Hello")
    chat.page.locator("#language").select_option("ja")
    expect(chat.page.get_by_role("button", name="再生成")).to_be_visible()
    expect(chat.page.get_by_role("textbox", name="メッセージ")).to_be_visible()
    expect(chat.page.locator("html")).to_have_attribute("lang", "ja")
    chat.page.locator("#language").select_option("en")
    assert chat.texts() == ["Hello", "Scripted reply 1."]


def test_a_slip_of_the_hand_loses_nothing(chat):
    chat.box.fill("My own letter")
    expect(chat.button("Rewrite a letter")).to_be_hidden()
    chat.app.script(delay=200)
    chat.button("Send").dblclick(delay=60)
    expect(chat.replies).to_contain_text("tokens/s")
    editor = chat.page.get_by_role("textbox", name="New text")
    chat.button("Edit").last.click()
    editor.fill("Half an edit")
    editor.press("Escape")
    chat.button("Edit").last.click()
    expect(editor).to_have_value("Half an edit")
    editor.press("Escape")

    chat.button("Temporary chat").click()
    chat.button("Extract JSON").click()
    chat.button("Response constraint is on").click()
    chat.box.fill("Secret")
    chat.new()
    chat.button("Undo").click()
    expect(chat.box).to_have_value("Secret")
    expect(chat.button("Response constraint is on")).to_be_hidden()
