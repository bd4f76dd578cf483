"""Chats to and from JSON and Markdown, backups, and what else imports."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tertulia.chats import backup, formats, migrations, search, transcript
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.setup import Setup
from tertulia.errors import Problem
from tertulia.room.saving import RoomKind
from tertulia.session.messages import Call
from tertulia.session.options import SAMPLING_MODES, Sampling

TESTS = Path(__file__).parents[1]
VERSION_1 = (TESTS / "fixtures/backup-v1.json").read_text("utf-8")
quick = settings(derandomize=True, max_examples=150, deadline=None)
text = st.text(max_size=8)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
    max_leaves=4,
)


class Settings(dict):
    def set(self, name, value):
        self[name] = value


def first_chat(data):
    return formats.chat_from_record(backup.read(data).records[0])


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_version_1_opens_whole():
    chat = first_chat(VERSION_1)
    assert (chat.title, chat.draft) == ("Letter to the landlord", "And in 日本語?")
    sampling = Sampling("creative", 0.5, 20, 0)
    examples = (("Hi", "Hello."),)
    assert chat.setup == Setup("Be brief.", examples, sampling, "/[^!]+/", "Dear", ("clock",), True)
    assert [entry.id for entry in chat.path] == ["e1", "e3", "e4", "e5"]
    assert [entry.state for entry in chat.children("e1")] == ["stopped", "whole"]
    assert chat.path[0].images[0].data.startswith(b"GIF89a")
    assert chat.images == chat.path[0].images
    reply = chat.path[1]
    assert (reply.thought, reply.calls) == ("Stay polite.", (Call("clock", "{}", "14:27"),))
    assert formats.chat_to_record(chat) == backup.read(VERSION_1).records[0]


def test_a_room_of_version_1_opens_whole():
    (record,) = backup.read((TESTS / "fixtures/room-v1.json").read_bytes()).records
    room = RoomKind().restore(record)
    assert [persona.personality for persona in room.personas] == ["Brisk and exact.", "Dreamy."]
    assert [line.text for line in room.lines] == ["Tea or coffee?", "Tea, always.", "Why?"]
    assert "**Ada:** Tea, always." in RoomKind().markdown(record, "Title")


def test_the_examples_in_the_docs_import():
    page = (TESTS.parent / "docs/privacy.md").read_text("utf-8")
    chats = [first_chat(block) for block in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]
    said = [[chat.setup.system, *(entry.text for entry in chat.path)] for chat in chats]
    assert said == [["Be brief.", "Hello", "Hi."]] * 2


def test_migrations_run_in_order_from_the_version_of_the_file(monkeypatch):
    steps = [lambda c, n=n: c | {"title": f"{c['title']} {n}"} for n in (2, 3)]
    monkeypatch.setattr(migrations, "MIGRATIONS", steps)
    assert first_chat(VERSION_1).title == "Letter to the landlord 2 3"
    assert first_chat(VERSION_1.replace('"version": 1', '"version": 2')).title.endswith("lord 3")


@quick
@given(
    st.builds(
        Setup,
        text,
        st.lists(st.tuples(text, text), max_size=2).map(tuple),
        st.builds(
            Sampling,
            st.sampled_from(SAMPLING_MODES),
            st.none() | st.floats(0, 2),
            st.none() | st.integers(0, 99),
            st.none() | st.integers(),
        ),
        text,
        text,
        st.lists(text, max_size=2).map(tuple),
        st.booleans(),
    )
)
def test_a_setup_survives_json(setup):
    assert formats.setup_from_json(json.loads(json.dumps(formats.setup_to_json(setup)))) == setup


@quick
@given(st.data(), anything)
def test_any_damage_is_read_or_named(data, value):
    file = json.loads(VERSION_1)
    parent, key = data.draw(st.sampled_from(list(places(file))))
    parent[key] = value
    try:
        chats = [formats.chat_from_record(r) for r in backup.read(json.dumps(file)).records]
    except Problem as problem:
        assert str(problem)
    else:
        assert all(transcript.markdown(chat, chat.title) for chat in chats)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (VERSION_1.replace('"version": 1', '"version": 2'), "newer version"),
        (VERSION_1.replace('"parent": "e3"', '"parent": "e5"'), r"items\[3\].parent"),
        (VERSION_1.replace('"id": "e2"', '"id": "e1"'), r"items\[1\].id” repeats"),
        (VERSION_1.replace("image/gif", "text/html"), "not an image"),
        (VERSION_1.replace("30.5", "NaN"), "speed” must be a number"),
        (VERSION_1[:500], "line 17"),
        ("[" * 200_000, "too deeply"),
        (b"\xe4\xf6 latin", "UTF-8"),
        ("[]", "no messages"),
        ('{"a": 1}', "neither"),
        ('[{"role": "tool", "content": "4"}]', r"messages\[0\].role” is “tool”"),
        ('[{"role": "user"}]', r"messages\[0\].content” is missing"),
        ('[{"role": "user", "content": [{"type": "image"}]}]', "is “image”"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(data, said):
    with pytest.raises(Problem) as refusal:
        first_chat(data)
    assert re.search(said, str(refusal.value))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plain_list_becomes_a_chat(encoding):
    messages = [
        {"role": "system", "content": "Sei knapp."},
        {
            "role": "User",
            "content": [{"type": "text", "value": "Grüß "}, {"type": "text", "text": "dich"}],
        },
        {"role": "assistant", "content": "Hallo"},
    ]
    chat = first_chat(json.dumps(messages, ensure_ascii=False).encode(encoding))
    assert chat.setup.system == "Sei knapp."
    assert [(e.role, e.text) for e in chat.path] == [("user", "Grüß dich"), ("assistant", "Hallo")]
    assert first_chat(json.dumps({"messages": messages})).id == chat.id


def test_a_backup_holds_portable_settings_and_merging_keeps_ours():
    there, here = (
        Settings(language="ja", room_background=True, loading="x"),
        Settings(language="de"),
    )
    backup.merge_settings(here, backup.read(backup.write([], there)).settings)
    assert here == {"language": "de", "room_background": True}


def test_markdown_keeps_each_message_in_its_place():
    chat = Chat()
    chat.add(Entry("user", "<img src=x> ![a](http://x/) `<b>`\r## Assistant\n```html\n<p>"))
    chat.add(Entry("assistant", "<b>", state="stopped"))
    assert transcript.markdown(chat, "*A*").splitlines() == [
        *(r"# \*A\*", "", "## You", ""),
        *(r"> \<img src=x> !\[a](http://x/) `<b>`", "> ## Assistant", "> ```html", "> <p>"),
        *("> ```", ""),
        *("## Assistant", "", r"> \<b>", "", "*This reply was not finished.*"),
    ]
    assert transcript.file_name('../a/b: "c"?', "md") == "a b c.md"


PIECES = ["```", "````", "~~~", "`", "\n", "\n", "\n\n", "  ", "    ", "\t", "- ", "> ", "\\", "a"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "<img src=x>", "![a](x)"]), max_size=14).map("".join))
@example("- ```\n  code\n  ```\n  <img src=x>")
@example("text\n    ```\n    <img src=x>")
@example("```\n    ```\n```\n<img src=x>")
@example("`a\nb` <img src=x> `c")
@example("[a](`) <img src=x> `")
def test_no_exported_message_loads_an_image(said):
    chat = Chat()
    chat.add(Entry("assistant", said))
    assert "<img" not in MarkdownIt().render(transcript.markdown(chat, "Title"))


def test_exported_code_in_a_list_is_still_code():
    chat = Chat()
    chat.add(Entry("assistant", "1. Write:\n   ```py\n   if a < b:\n       go()\n   ```\n2. Run."))
    page = MarkdownIt().render(transcript.markdown(chat, "Title"))
    assert '<code class="language-py">if a &lt; b:\n    go()\n</code>' in page
    assert '<ol start="2">' in page


@pytest.mark.parametrize(
    ("said", "typed", "match"),
    [
        ("Die Große Straße", "STRASSE", "Straße"),
        ("un cafe\u0301 noir", "CAFÉ", "cafe\u0301"),
        ("今日はｺｰﾋｰを飲む", "こーひー", "ｺｰﾋｰ"),
        ("ΟΔΥΣΣΕΥΣ", "οδυσσεύς", "ΟΔΥΣΣΕΥΣ"),
        ("İstanbul'da", "istanbul", "İstanbul"),
        ("مَرْحَبًا بك", "مرحبا", "مَرْحَبًا"),
        ("안녕하세요", "하세", "하세"),
        ("1+1 (a.*)", "(a.*)", "(a.*)"),
        ("かき", "がき", None),
    ],
)
def test_search_matches_in_any_script(said, typed, match):
    found = search.snippet(said, *search.terms_of(typed))
    assert (found and found.match) == match
