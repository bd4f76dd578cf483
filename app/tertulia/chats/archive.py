"""Every saved conversation: the list, and opening, renaming, deleting, finding and adding them.

What storage refused is still listed, opened and exported from memory for as long as the page is
open. A conversation saved by a newer release is listed, and is never read or written.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakSet

from tertulia import tasks
from tertulia.chats import migrations, search, storage
from tertulia.chats.fields import Json, parse_json
from tertulia.chats.keeper import Keeper
from tertulia.chats.record import Record, merge
from tertulia.chats.search import Snippet
from tertulia.chats.storage import PAGE, Change, Storage, Stored
from tertulia.errors import Problem
from tertulia.signals import Signal


@dataclass(frozen=True)
class Summary:
    id: str
    kind: str
    title: str
    preview: str
    updated: float
    revision: str
    newer: bool

    @property
    def name(self) -> str:
        return self.title or self.preview


@dataclass(frozen=True)
class Hit:
    summary: Summary
    page: str = ""
    term: str = ""
    """The term that the page holds; empty if only the name matched."""


class Archive:
    def __init__(self, store: Storage) -> None:
        self.summaries: dict[str, Summary] = {}
        self.trouble: Problem | None = None
        """Why something is not saved."""
        self.changed: Signal[[]] = Signal()
        """The names or the order of the list, or `trouble`, changed."""
        self.written: Signal[[str]] = Signal()
        """A conversation was written or deleted, in this tab or another."""
        self._store = store
        self._keepers: WeakSet[Keeper] = WeakSet()
        self._refused: set[Keeper] = set()
        self._latest = ""
        store.changed.connect(lambda ids: tasks.spawn(self.refresh(ids)))

    def listing(self) -> list[Summary]:
        return sorted(self.summaries.values(), key=lambda summary: -summary.updated)

    async def refresh(self, ids: Sequence[str] | None = None) -> None:
        """Read the list, or some of it, from storage."""
        try:
            heads = await self._store.heads(ids)
        except Problem as problem:
            self.trouble = problem
        else:
            self.trouble = self.trouble if self._refused else None
            found = {head["id"]: _summary(head) for head in heads}
            held = {keeper.record.id for keeper in self._refused}
            for known in [*(self.summaries if ids is None else ids), *found]:
                if known not in held and self.summaries.get(known) != found.get(known):
                    self._list(known, found.get(known))
        self._latest = ""
        self.changed.emit()

    def keep(self, record: Record) -> Keeper:
        """Start saving a new conversation, from its first change on."""
        return self._enrol(Keeper(self._store, record, self._note))

    async def open(self, conversation: str) -> Keeper:
        await self.flush()
        for keeper in self._refused:
            if keeper.record.id == conversation:
                return keeper
        stored = await self._read(conversation)
        record, pages = storage.unpack(stored)
        return self._enrol(Keeper(self._store, record, self._note, stored.head["revision"], pages))

    async def flush(self) -> None:
        for keeper in list(self._keepers):
            await keeper.flush()

    def close(self) -> None:
        """Write nothing more of the conversations that are open."""
        for keeper in self._keepers:
            keeper.close()

    def last_words(self) -> list[Json]:
        """What is still on its way to storage, for a page that cannot wait for it."""
        waiting = (k for k in self._keepers if k.unsaved and k not in self._refused)
        return [vars(keeper.pending()) for keeper in waiting]

    async def recover(self, last_words: Iterable[Json]) -> None:
        """Write them, unless they arrived after all."""
        for change in last_words:
            await self._store.write([Change(**change)])

    async def rename(self, conversation: str, title: str) -> None:
        await self.flush()
        if held := [keeper for keeper in self._refused if keeper.record.id == conversation]:
            held[0].rename(title)
            return
        await self._read(conversation, part="")
        await self._store.write([Change(conversation, None, {"title": title})])
        await self.refresh([conversation])

    async def delete(self, conversation: str) -> Change:
        """Gives the change that `undo` takes."""
        keepers = [keeper for keeper in self._keepers if keeper.record.id == conversation]
        for keeper in keepers:
            await keeper.flush()
        if held := self._refused.intersection(keepers):
            keeper = next(iter(held))
            undo, stored = storage.replacement(keeper.snapshot(), None), keeper.revision is not None
        else:
            undo, stored = _as_it_was(await self._read(conversation)), True
        if stored:
            await self._store.write([Change(conversation, None, None)])
        for keeper in keepers:
            keeper.close()
        self._refused -= held
        self._list(conversation, None)
        self.changed.emit()
        return undo

    async def undo(self, deletion: Change) -> None:
        await self._store.write([deletion])
        await self.refresh([deletion.id])

    async def search(self, query: str) -> list[Hit]:
        """The conversations that hold every term, in their name or their words; latest first."""
        terms = search.terms_of(query)
        await self.flush()
        try:
            pages = await self._store.find(terms)
        except Problem:
            if not self.trouble:
                raise
            pages = [{} for _ in terms]  # the names of what is in memory can still be searched
        hits = []
        for summary in self.listing():
            name = search.fold(summary.name)
            places = [(found.get(summary.id), t) for t, found in zip(terms, pages, strict=True)]
            if all(page or term in name for page, term in places):
                said = [(page, term) for page, term in places if page and not summary.newer]
                hits.append(Hit(summary, *said[0]) if said else Hit(summary))
        return hits

    async def passage(self, hit: Hit) -> tuple[str, Snippet] | None:
        """The id of the first item that matched, and the words around the match."""
        stored = await self._store.read([hit.summary.id], hit.page) if hit.page else []
        items = (item for s in stored for page in s.parts.values() for item in parse_json(page))
        for item in items:
            if snippet := search.snippet(item.get("text") or "", hit.term):
                return item["id"], snippet
        return None

    async def records(self) -> tuple[list[Record], int]:
        """Every conversation that can be read, and how many cannot."""
        await self.flush()
        await self.refresh()
        records = {keeper.record.id: keeper.snapshot() for keeper in self._refused}
        unread = 0
        for stored in await self._store.read(None) if self.summaries.keys() - records else []:
            try:
                records.setdefault(stored.head["id"], storage.unpack(stored)[0])
            except Problem:
                unread += 1
        return list(records.values()), unread

    async def add(self, records: Iterable[Record]) -> list[str]:
        """Merge records in, all or none. Gives the ids of those that brought something new."""
        await self.flush()
        incoming: dict[str, Record] = {}
        for record in records:
            twin = incoming.get(record.id)
            incoming[record.id] = merge(twin, record) if twin else record
        while True:
            here = [head["id"] for head in await self._store.heads() if head["id"] in incoming]
            found = await self._store.read(here)
            known = {stored.head["id"]: stored for stored in found}
            changes = [c for r in incoming.values() if (c := _merging(r, known.get(r.id)))]
            if await self._store.write(changes):
                break
        await self.refresh()
        return [change.id for change in changes]

    async def _read(self, conversation: str, part: str | None = None) -> Stored:
        found = await self._store.read([conversation], part)
        if not found:
            raise Problem("store.gone")
        migrations.require_known(found[0].head["version"])
        return found[0]

    def _enrol(self, keeper: Keeper) -> Keeper:
        self._keepers.add(keeper)
        return keeper

    def _list(self, conversation: str, summary: Summary | None) -> None:
        if summary:
            self.summaries[conversation] = summary
        else:
            self.summaries.pop(conversation, None)
        self.written.emit(conversation)

    def _note(self, keeper: Keeper, change: Change, problem: Problem | None) -> None:
        """Most writes are of a reply that grows, and change nothing that a list shows."""
        old, was = self.summaries.get(change.id), self.trouble
        title = old.title if old else keeper.record.title
        new = _summary({"title": title} | change.head) if change.head else None
        if problem:
            self._refused.add(keeper)
            self.trouble = was if was and was.key == problem.key else problem
        else:
            self._refused.discard(keeper)
            self.trouble = was if self._refused else None
        self._list(change.id, new)
        same = old and new and old.name == new.name and self._latest == change.id
        self._latest = change.id
        if not same or self.trouble is not was:
            self.changed.emit()


def _summary(head: Json) -> Summary:
    return Summary(
        head["id"],
        head.get("kind", ""),
        head.get("title", ""),
        head.get("preview", ""),
        head.get("updated", 0),
        head.get("revision", ""),
        newer=head["version"] > migrations.current_version(),
    )


def _as_it_was(stored: Stored) -> Change:
    """Parts go back as they lay, so deleting a damaged conversation can be undone too."""
    words = {}
    for name, text in stored.parts.items():
        with suppress(Problem):
            if name.startswith(PAGE):
                words[name] = storage.words_of(parse_json(text))
    return Change(stored.head["id"], [None], stored.head, stored.parts, words, whole=True)


def _merging(record: Record, stored: Stored | None) -> Change | None:
    if stored is None:
        return storage.replacement(replace(record, updated=record.updated or time.time()), None)
    ours = storage.unpack(stored)[0]
    if ours.kind != record.kind:
        raise Problem("store.other_kind", id=record.id)
    merged = merge(ours, record)
    return None if merged == ours else storage.replacement(merged, stored.head["revision"])
