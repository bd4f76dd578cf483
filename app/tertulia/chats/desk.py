"""The one open conversation of a kind: it is saved, found again after a reload, and kept current.

Each tab remembers its own; a new tab starts with the one that was opened last in any. When another
tab changes it, this one follows as soon as both are quiet.
"""

import asyncio
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from tertulia import tasks
from tertulia.chats.archive import Archive
from tertulia.chats.keeper import PAUSE_SECONDS, Keeper
from tertulia.chats.record import Record
from tertulia.preferences import Preferences
from tertulia.signals import Signal

QUIET_SECONDS = 2 * PAUSE_SECONDS


class Conversation(Protocol):
    id: str
    title: str

    def update(self, *, title: str) -> None: ...


T = TypeVar("T", bound=Conversation)


class Kind(Protocol[T]):
    """How one kind of conversation is saved."""

    name: str

    def blank(self, live: T) -> Record:
        """A new conversation as it is while there is nothing to save."""

    def restore(self, record: Record) -> T:
        """Raises a `Problem` if the record is damaged."""

    def watch(self, live: T, keeper: Keeper) -> None:
        """Tell the keeper of every change from now on."""

    def markdown(self, record: Record, title: str) -> str: ...


class Stage(Protocol[T]):
    """Whatever holds the open conversation."""

    opened: Signal[[T]]

    @property
    def current(self) -> T: ...

    def open(self, live: T, /) -> None: ...

    def new(self) -> None: ...


class Desk(Generic[T]):
    def __init__(
        self,
        archive: Archive,
        kind: Kind[T],
        stage: Stage[T],
        memory: tuple[Preferences, Preferences],
        busy: Callable[[], bool] = lambda: False,
    ) -> None:
        """`memory` is this tab's own, and that of all tabs."""
        self._kind = kind
        self.stage = stage
        self.changed: Signal[[]] = Signal()
        """Another conversation is open."""
        self.forked: Signal[[]] = Signal()
        self._archive = archive
        self._memory = memory
        self._busy = busy
        self._key = f"open:{kind.name}"
        self._last: str = memory[0].get(self._key, memory[1].get(self._key, ""))
        self._remembered: str | None = ""
        self._opening: Keeper | None = None
        self._request = 0
        self._timer: asyncio.TimerHandle | None = None
        self._keeper = self._keep(stage.current)
        stage.opened.connect(self._adopt)
        archive.written.connect(self._written)

    async def reopen(self) -> None:
        """Open what was open before, unless it is gone or something has been begun here."""
        if self._last:
            await self._archive.refresh([self._last])
        if self._last in self._archive.summaries and not self._request:
            await self.open(self._last, unless=lambda: self._begun or self._busy())

    async def open(self, conversation: str, unless: Callable[[], bool] = lambda: False) -> None:
        request = self._request = self._request + 1
        keeper = await self._archive.open(conversation)
        live = self._kind.restore(keeper.snapshot())
        if request == self._request and not unless():
            self._opening = keeper
            self.stage.open(live)

    def remember(self) -> None:
        conversation = self._keeper.record.id if self._begun else ""
        if conversation != self._remembered:
            self._remembered = conversation
            for preferences in self._memory if conversation else self._memory[:1]:
                preferences.set(self._key, conversation)

    @property
    def _begun(self) -> bool:
        return self._keeper.revision is not None or self._keeper.unsaved

    def _adopt(self, live: T) -> None:
        self._request += 1
        self._keeper = self._keep(live)
        self._remembered = None
        self.remember()
        self.changed.emit()

    def _keep(self, live: T) -> Keeper:
        keeper, self._opening = self._opening or self._archive.keep(self._kind.blank(live)), None

        def forked() -> None:
            live.id = keeper.record.id
            live.update(title=keeper.record.title)
            self.forked.emit()

        self._kind.watch(live, keeper)
        keeper.forked.connect(forked)
        return keeper

    def _written(self, conversation: str) -> None:
        if conversation != self._keeper.record.id:
            return
        self.remember()
        if self._timer:
            self._timer.cancel()
        if self._is_behind():
            loop = asyncio.get_event_loop()
            self._timer = loop.call_later(QUIET_SECONDS, lambda: tasks.spawn(self._follow()))

    def _is_behind(self) -> bool:
        keeper = self._keeper
        stored = self._archive.summaries.get(keeper.record.id)
        behind = keeper.revision != (stored and stored.revision)
        return behind and not keeper.unsaved and not self._busy()

    async def _follow(self) -> None:
        conversation = self._keeper.record.id
        if not self._is_behind():
            return
        if conversation in self._archive.summaries:
            await self.open(conversation, unless=lambda: not self._is_behind())
        else:
            self.stage.new()
