"""Saving as it happens, two tabs, storage that refuses, and the archive's other work."""

import asyncio
import copy
import functools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_storage import MemoryStorage
from tertulia.chats import backup, desk, formats, keeper, migrations
from tertulia.chats.archive import Archive
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.desk import Desk
from tertulia.chats.record import Record, merge
from tertulia.chats.saving import ChatKind
from tertulia.errors import Problem
from tertulia.signals import Signal


class Settings(dict):
    def set(self, name, value):
        self[name] = value


class Tab:
    """A page with one open chat."""

    def __init__(self, store=None, shared=None):
        self.store = store or MemoryStorage()
        self.shared = Settings() if shared is None else shared
        self.archive = Archive(self.store)
        self.opened = Signal()
        self.current = Chat()
        self.desk = Desk(self.archive, ChatKind(), self, (Settings(), self.shared))

    def open(self, chat):
        self.current = chat
        self.opened.emit(chat)

    def new(self):
        self.open(Chat())

    async def say(self, *texts):
        for text in texts:
            self.current.add(Entry("user", text))
        await settle()

    async def another(self):
        tab = Tab(self.store.tab(), self.shared)
        await tab.desk.reopen()
        await tab.archive.refresh()
        return tab

    @property
    def texts(self):
        return [entry.text for entry in self.current.path]

    @property
    def names(self):
        return [summary.name for summary in self.archive.listing()]


async def settle():
    for _ in range(30):
        await asyncio.sleep(0)


def run(test):
    return functools.wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


@pytest.fixture(autouse=True)
def _no_clock(monkeypatch):
    monkeypatch.setattr(keeper, "PAUSE_SECONDS", 3600)
    monkeypatch.setattr(desk, "QUIET_SECONDS", 0)


@run
async def test_untouched_and_temporary_chats_are_not_stored():
    tab = Tab()
    tab.current.update(draft="")
    tab.open(Chat(temporary=True))
    await tab.say("secret")
    assert (tab.store.writes, tab.archive.last_words(), tab.shared) == ([], [], {})
    tab.new()
    for draft, names in [("Dear", ["Dear"]), ("", [])]:
        tab.current.update(draft=draft)
        await tab.archive.flush()
        assert tab.names == names
    assert not tab.store.data


@run
async def test_a_growing_reply_writes_one_page_seldom_and_reopens_as_interrupted():
    tab = Tab()
    await tab.say(*(f"message {n}" for n in range(500)))
    reply = tab.current.add(Entry("assistant", state="writing"))
    await settle()
    tab.store.writes.clear()
    for _ in range(50):
        reply.text += "word "
        tab.current.touch(reply)
        await settle()
    assert not tab.store.writes
    await tab.archive.flush()
    assert [list(change.parts) for change in tab.store.writes] == [["page:0000012"]]
    last = (await tab.another()).current.path[-1]
    assert (last.text, last.state) == ("word " * 50, "interrupted")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("aaAtbdfsrx"), st.integers(0, 99)), max_size=25))
@run
async def test_what_is_stored_is_what_is_open(steps):
    tab = Tab()
    await tab.say("first")
    for step, n in steps:
        chat = tab.current
        entry = list(chat.entries.values())[n % len(chat.entries)]
        if step in "aA":
            for _ in range(1 if step == "a" else n):
                chat.add(Entry("user", "x" * n * 9))
        elif step == "t":
            entry.text += "!"
            chat.touch(entry)
        elif step == "b":
            chat.add(Entry("user", "taken back"))
            await asyncio.sleep(0)
            chat.take_back()
        elif step == "d":
            chat.update(draft=str(n), title="t" * (n % 2))
        elif step == "f":
            chat.rewind(entry.id)
        elif step == "r":
            await tab.desk.open(chat.id)
        elif step == "x":
            tab.store.refusal = "store.full" if n % 2 else None
        for _ in range(n % 4):
            await asyncio.sleep(0)
    tab.store.refusal = None
    await tab.archive.flush()
    stored, live = map(formats.chat_to_record, [(await tab.another()).current, tab.current])
    assert (stored.title, stored.state, stored.items) == (live.title, live.state, live.items)
    assert len(tab.store.data) == 1


@run
async def test_a_page_that_closes_hands_over_what_was_on_its_way():
    tab = Tab()
    await tab.say("one")
    tab.current.update(draft="two")
    last_words = json.loads(json.dumps(tab.archive.last_words()))
    tab.archive.close()
    await Archive(tab.store).recover(last_words)
    later = await tab.another()
    assert later.current.draft == "two"
    later.current.update(draft="three")
    await later.archive.flush()
    await later.archive.recover(last_words)
    assert (await tab.another()).current.draft == "three"


@run
async def test_tabs_that_take_turns_share_one_chat():
    one = Tab()
    await one.say("a")
    two = await one.another()
    await two.say("b")
    await one.say("c")
    assert (one.texts, two.texts, two.names) == (["a", "b", "c"], ["a", "b", "c"], ["a"])
    await one.archive.delete(one.current.id)
    await settle()
    assert (two.texts, two.names) == ([], [])


@run
async def test_tabs_that_write_at_once_keep_both():
    one = Tab()
    await one.say("a")
    two = await one.another()
    await asyncio.gather(one.say("from one"), two.say("from two"))
    records, _ = await one.archive.records()
    kept = sorted([item["text"] for item in record.items] for record in records)
    assert kept == [["a", "from one"], ["a", "from two"]]
    assert sorted(one.names) == sorted(two.names) == ["a", "a (copy)"]
    assert one.current.id != two.current.id


@run
async def test_a_rename_in_another_tab_survives_the_next_message():
    one = Tab()
    await one.say("a")
    await (await one.another()).archive.rename(one.current.id, "Named")
    await one.say("b")
    assert one.names == (await one.another()).names == ["Named"]


@pytest.mark.parametrize("refusal", ["store.full", "store.blocked"])
@run
async def test_what_storage_refuses_stays_in_reach_and_is_written_later(refusal):
    tab = Tab()
    tab.store.refusal = refusal
    await tab.say("precious")
    assert tab.archive.trouble.key == refusal
    first = tab.current.id
    tab.new()
    await tab.desk.open(first)
    assert tab.texts == tab.names == ["precious"]
    assert len((await tab.archive.records())[0]) == 1
    assert [hit.summary.id for hit in await tab.archive.search("precious")] == [first]
    tab.store.refusal = None
    await tab.say("more")
    assert tab.archive.trouble is None
    assert (await tab.another()).texts == ["precious", "more"]


@run
async def test_delete_can_be_undone_and_a_late_token_does_not_revive():
    tab = Tab()
    await tab.say("a", "b")
    before, chat = copy.deepcopy(tab.store.data), tab.current
    undo = await tab.archive.delete(chat.id)
    chat.add(Entry("assistant", "late"))
    await settle()
    assert not tab.store.data
    await tab.archive.undo(undo)
    assert (tab.store.data, tab.names) == (before, ["a"])


@run
async def test_newer_data_is_listed_and_left_untouched(monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr(migrations, "MIGRATIONS", [lambda data: data])
        future = Tab()
        await future.say("from the future")
    before, known = copy.deepcopy(future.store.data), future.current.id
    archive = Archive(future.store.tab())
    for attempt in (
        archive.open(known),
        archive.rename(known, "x"),
        archive.delete(known),
        archive.add([Record(known, "chat")]),
    ):
        with pytest.raises(Problem, match="newer version"):
            await attempt
    assert await archive.records() == ([], 1)
    assert [summary.newer for summary in archive.listing()] == [True]
    assert future.store.data == before


@run
async def test_older_data_is_migrated_when_opened_and_rewritten_when_changed(monkeypatch):
    old = Tab()
    await old.say("a")
    rename = lambda c: c | {"items": [i | {"text": i["text"] + "2"} for i in c["items"]]}  # noqa: E731
    monkeypatch.setattr(migrations, "MIGRATIONS", [rename])
    await (await old.another()).say("b")
    assert (await old.another()).texts == ["a2", "b"]


@run
async def test_a_backup_merges_without_duplicates_or_loss():
    here, there = Tab(), Tab()
    await here.say("shared")
    first = backup.write((await here.archive.records())[0])
    assert await there.archive.add(backup.read(first).records * 2) == [here.current.id]
    assert await there.archive.add(backup.read(first).records) == []
    await there.desk.open(here.current.id)
    await here.say("only here")
    here.current.update(draft="unsent")
    await there.say("only there")
    second = backup.write((await there.archive.records())[0])
    for file, changed in [(second, 1), (second, 0), (first, 0)]:
        assert len(await here.archive.add(backup.read(file).records)) == changed
    await settle()
    texts = [entry.text for entry in here.current.entries.values()]
    assert (texts, here.names) == (["shared", "only here", "only there"], ["shared"])
    assert here.current.draft == "unsent"


@run
async def test_search_needs_every_term_in_the_name_or_on_any_page():
    tab = Tab()
    await tab.say("Trip", "Zürich by train", *["filler"] * 100, "then to 東京タワー")
    tab.current.update(title="Holiday")
    tab.new()
    await tab.say("Zurich again")

    async def found(query):
        return [hit.summary.name for hit in await tab.archive.search(query)]

    assert await found("ZURICH") == ["Zurich again", "Holiday"]
    assert await found("holi zürich\u3000東京") == ["Holiday"]
    assert await found("again 東京") == await found("parent") == []
    _, snippet = await tab.archive.passage((await tab.archive.search("たわー"))[0])
    assert (snippet.before, snippet.match) == ("then to 東京", "タワー")


def test_a_merge_keeps_the_unsent_draft_and_its_images():
    unsent = {"draft": "Look", "images": [{"mime": "image/jpeg", "data": "AA=="}]}
    ours = Record("a", "chat", updated=1, state=unsent)
    theirs = Record("a", "chat", updated=2, state={"draft": "", "images": [], "leaf": None})
    assert merge(ours, theirs).state == unsent | {"leaf": None}
