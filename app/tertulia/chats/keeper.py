"""Saves one open conversation as it changes.

Only the pages and state keys that changed are written. A change is written at once, and those that
follow it wait for a short pause unless they are urgent. Nothing is stored before the first change.
What could not be written stays here, and is tried again with the next change. If another tab has
written the conversation meanwhile, this one goes on as a copy, and both are kept.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from tertulia import tasks
from tertulia.chats import storage
from tertulia.chats.chat import new_id
from tertulia.chats.fields import Json
from tertulia.chats.pages import Pages
from tertulia.chats.record import Record
from tertulia.chats.storage import STATE, Change, Storage
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.signals import Signal

PAUSE_SECONDS = 0.5
_TITLE = "title"


class Keeper:
    def __init__(
        self,
        store: Storage,
        record: Record,
        report: Callable[["Keeper", Change, Problem | None], object],
        revision: str | None = None,
        pages: dict[str, list[Json]] | None = None,
    ) -> None:
        """`revision` and `pages` are the stored ones. `report` hears how each write went."""
        self.record = replace(record, state=dict(record.state), items=[])
        """Without its items: `snapshot` has those."""
        self.forked: Signal[[]] = Signal()
        """The conversation has become a copy, with a new id."""
        self._store = store
        self._report = report
        self._revisions = [revision]
        """The last one known to be stored, then any that has been sent but not confirmed."""
        self._whole = pages is None
        self._pages = Pages(storage.paginate(record.items) if pages is None else pages)
        self._untouched = None if revision or record.items else (record.title, dict(record.state))
        self._dirty: Counter[str] = Counter()
        self._urgent = asyncio.Event()
        self._writing = asyncio.Lock()
        self._due = self._running = self._closed = False

    @property
    def unsaved(self) -> bool:
        return bool(self._dirty) and not self._closed

    @property
    def revision(self) -> str | None:
        return self._revisions[0]

    def snapshot(self) -> Record:
        items = [item for page in self._pages.values() for item in page]
        return replace(self.record, state=dict(self.record.state), items=items)

    def append(self, item: Json) -> None:
        """Add an item that will never change."""
        self._touch(self._pages.append(item), urgent=True)

    def put(self, item: Json, *, urgent: bool = True) -> None:
        """Add an item at the end, or change the one with its id."""
        if page := self._pages.put(item):
            self._touch(page, urgent)

    def drop(self, item_id: str) -> None:
        if page := self._pages.drop(item_id):
            self._touch(page, urgent=True)

    def update(self, state: Json) -> None:
        for key, value in state.items():
            if self.record.state.get(key) != value:
                self.record.state[key] = value
                self._touch(STATE + key, urgent=False)

    def rename(self, title: str) -> None:
        if title != self.record.title:
            self.record.title = title
            self._touch(_TITLE, urgent=True)

    def close(self) -> None:
        """Write nothing more."""
        self._closed = True

    def pending(self) -> Change:
        """Everything that is not known to be stored, as one change."""
        record, expect = self._opening(), list(self._revisions)
        if not record.items and (record.title, record.state) == self._untouched:
            return Change(record.id, expect, None)
        due = self._dirty
        state = {k: v for k, v in record.state.items() if self._whole or STATE + k in due}
        pages = self._pages if self._whole else {n: self._pages[n] for n in due if n in self._pages}
        change = storage.change_of(record, expect, state, pages)
        if change.head and not self._whole and _TITLE not in due:
            del change.head["title"]  # another tab may have renamed it
        return replace(change, whole=self._whole)

    async def flush(self) -> None:
        async with self._writing:
            while self.unsaved and not await self._write():
                self._fork()

    async def _write(self) -> bool:
        """False if the stored conversation is no longer the one that was last seen."""
        change, sent = self.pending(), self._dirty.copy()
        revision = change.head["revision"] if change.head else None
        self._revisions.append(revision)
        try:
            written = await self._store.write([change])
        except Problem as problem:
            self._revisions.pop()
            self._report(self, change, problem)
            return True
        if written:
            self._revisions, self._whole = [revision], revision is None
            self._dirty -= sent
            self._report(self, change, None)
        return written or self._closed

    def _fork(self) -> None:
        record = self.record
        record.id = new_id()
        record.title = str(
            t("store.copy_title", name=record.title or self._opening().preview)
        ).strip()
        self._revisions, self._whole = [None], True
        self.forked.emit()

    def _opening(self) -> Record:
        """The record with just enough items for its preview."""
        return replace(self.record, items=next(filter(None, self._pages.values()), []))

    def _touch(self, name: str, urgent: bool) -> None:
        self.record.updated = time.time()
        self._dirty[name] += 1
        self._due = True
        if urgent:
            self._urgent.set()
        if not self._running:
            self._running = True
            tasks.spawn(self._run())

    async def _run(self) -> None:
        try:
            while self._due:
                self._due = False
                self._urgent.clear()
                await self.flush()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._urgent.wait(), PAUSE_SECONDS)
        finally:
            self._running = False
