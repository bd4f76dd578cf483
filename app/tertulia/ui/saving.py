"""Connects the playground and the room to the archive.

A page that is closing cannot wait for IndexedDB, so it leaves its last changes in a preference, and
the next start writes them. Start-up waits for storage only if there is something to reopen.
"""

import asyncio
from contextlib import suppress
from typing import Any

from tertulia import tasks
from tertulia.browser import dom, site
from tertulia.browser.database import Database
from tertulia.browser.ffi import js
from tertulia.browser.storage import LocalPreferences
from tertulia.chats.archive import Archive
from tertulia.chats.desk import Desk, Kind
from tertulia.chats.saving import ChatKind
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.signals import Signal
from tertulia.ui.app import App
from tertulia.ui.shell import Shell

VIEW_OF = {"chat": "playground", "room": "room"}
_LAST_WORDS = "unsaved"
_PATIENCE_SECONDS = 3


def kind_of(name: str) -> Kind[Any]:
    if name == "chat":
        return ChatKind()
    if name == "room":
        from tertulia.room.saving import RoomKind

        return RoomKind()
    raise Problem("store.newer")


class Saving:
    def __init__(self, app: App, shell: Shell) -> None:
        """Make this before any view."""
        scope = site.current().scope
        self._database = Database(scope)
        self.archive = Archive(self._database)
        self.desks: dict[str, Desk[Any]] = {}
        self.changed: Signal[[]] = Signal()
        """Another conversation is open."""
        self._app = app
        self._shell = shell
        self._memory = (LocalPreferences(scope, "sessionStorage"), app.preferences)
        self._trouble: Problem | None = None
        self._recovery = tasks.spawn(self._recover())
        self._reopening: list[asyncio.Task[None]] = []
        shell.created.connect(self._seat)
        self.archive.changed.connect(self._warn)
        self._database.erased.connect(self._start_afresh)
        dom.listen(js.window, "pagehide", lambda _: self._leave())
        dom.listen(dom.document, "visibilitychange", lambda _: self._catch_up())

    async def reopened(self) -> None:
        """Wait for the views that exist to get their last conversation back, but not for long."""
        await asyncio.wait(self._reopening, timeout=_PATIENCE_SECONDS)

    def desk(self, kind: str) -> Desk[Any]:
        self._shell.view(VIEW_OF[kind_of(kind).name])
        return self.desks[kind]

    async def show(self, kind: str, conversation: str, item: str = "") -> None:
        desk = self.desk(kind)
        if desk.stage.current.id != conversation:
            await desk.open(conversation)
        self._shell.go(VIEW_OF[kind])
        if item:
            view: Any = self._shell.view(VIEW_OF[kind])
            await view.reveal(item)

    async def erase(self) -> None:
        from tertulia.browser.erase import erase

        self._database.erased.disconnect(self._start_afresh)
        try:
            self.archive.close()
            self._app.host.unload()
            for model in await self._app.shelf.models():
                await self._app.shelf.cancel(model.id)
            await erase(site.current().scope)
        except BaseException:
            self._database.erased.connect(self._start_afresh)
            raise
        self._start_afresh()

    def _seat(self, name: str, view: Any) -> None:
        if name not in VIEW_OF.values():
            return
        kind, stage = ("room", view.rooms) if name == "room" else ("chat", view)
        desk = Desk(self.archive, kind_of(kind), stage, self._memory, lambda: view.busy)
        self.desks[kind] = desk
        desk.changed.connect(self.changed.emit)
        desk.forked.connect(lambda: self._app.toast(t("store.forked")))
        self._reopening.append(tasks.spawn(self._reopen(desk)))

    async def _reopen(self, desk: Desk[Any]) -> None:
        await self._recovery
        await desk.reopen()

    async def _recover(self) -> None:
        if last_words := self._app.preferences.get(_LAST_WORDS):
            with suppress(Problem):  # they stay for the next start
                await self.archive.recover(last_words)
                self._app.preferences.set(_LAST_WORDS, None)

    def _leave(self) -> None:
        if last_words := self.archive.last_words():
            preferences = self._app.preferences
            preferences.set(_LAST_WORDS, preferences.get(_LAST_WORDS, []) + last_words)
            for desk in self.desks.values():
                desk.remember()

    async def _catch_up(self) -> None:
        """A hidden tab may be frozen or ended without notice, and may have missed news."""
        await (self.archive.flush() if dom.document.hidden else self.archive.refresh())

    def _warn(self) -> None:
        trouble, before = self.archive.trouble, self._trouble
        self._trouble = trouble
        if trouble and (before is None or before.key != trouble.key):
            self._app.alert(trouble)

    def _start_afresh(self) -> None:
        self.archive.close()
        js.location.replace(js.location.pathname + js.location.search)
