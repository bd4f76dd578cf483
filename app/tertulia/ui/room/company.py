"""The list of personas in the panel: ask, mute, edit, add, and import cards."""

import base64
from collections.abc import Callable
from dataclasses import replace

from tertulia.browser import ffi, transfer
from tertulia.browser.dom import Event, el, fill
from tertulia.browser.ffi import Js
from tertulia.browser.images import thumbnail
from tertulia.chats.transcript import file_name
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.room import cards
from tertulia.room.current import Rooms
from tertulia.room.persona import Persona
from tertulia.room.room import MOST, Room
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.room.avatar import avatar
from tertulia.ui.room.editor import Editor


class Company:
    def __init__(self, app: App, rooms: Rooms, ask: Callable[[Persona], object]) -> None:
        self._app, self._rooms, self._ask = app, rooms, ask
        self._editor = Editor()
        self._drawn: tuple[Persona, ...] = ()
        self._list = el("ul.room-company")
        self._files = el("input", type="file", accept=".json,.png", multiple=True, hidden=True)
        self._adders = [
            kit.button(t("room.add"), self._add, "plus", "small"),
            kit.button(t("room.import"), lambda _: self._files.click(), "upload", "small"),
        ]
        self.root: Js = el(
            "section.field",
            el("h3", t("room.personas")),
            self._list,
            el("div.row", self._adders, self._files, on_change=self._import),
        )

    def draw(self) -> None:
        personas = self._room.personas
        if personas == self._drawn:
            return
        self._drawn = personas
        focused = [button.matches(":focus") for button in self._list.querySelectorAll("button")]
        fill(self._list, [self._row(persona) for persona in personas])
        if True in focused:
            buttons = list(self._list.querySelectorAll("button"))
            buttons[min(focused.index(True), len(buttons) - 1)].focus()
        for button in self._adders:
            button.disabled = len(personas) >= MOST

    @property
    def _room(self) -> Room:
        return self._rooms.current

    def _row(self, persona: Persona) -> Js:
        name, muted = persona.name, persona.muted
        return el(
            "li",
            avatar(persona),
            el("span.grow", name),
            kit.icon_button(t("room.ask", name=name), self._on_ask, "message-circle"),
            kit.icon_button(
                t("room.mute", name=name),
                self._mute,
                "volume-x" if muted else "volume-2",
                aria_pressed=str(muted).lower(),
            ),
            kit.icon_button(t("room.edit", name=name), self._edit, "pencil"),
            data_key=persona.id,
            data_muted=muted,
        )

    def _chosen(self, event: Event) -> Persona:
        return next(persona for persona in self._drawn if persona.id == event.key)

    def _on_ask(self, event: Event) -> None:
        self._ask(self._chosen(event))

    def _mute(self, event: Event) -> None:
        persona = self._chosen(event)
        self._room.seat(replace(persona, muted=not persona.muted))

    async def _add(self, _event: Event) -> None:
        await self._write(Persona("", colour=self._room.free_colour))

    async def _edit(self, event: Event) -> None:
        await self._write(self._chosen(event))

    async def _write(self, persona: Persona) -> None:
        room = self._room
        pressed, written = await self._editor.edit(room, persona)
        if pressed == "remove":
            room.remove(persona.id)
            self._app.toast(t("room.removed", name=persona.name), undo=lambda: room.seat(persona))
        elif pressed:
            room.seat(written)
        if pressed == "export":
            data, extension, mime = cards.write(written)
            transfer.save(file_name(written.name, extension), data, mime)

    async def _import(self, _event: Event) -> None:
        """One bad file does not keep the others out."""
        room = self._room
        for file in transfer.take_files(self._files):
            try:
                cards.check_size(file.size, file.name)
                persona = cards.read(await ffi.read(file), file.name, room.free_colour)
                picture = base64.b64encode(await thumbnail(file)).decode()
                room.seat(replace(persona, name=room.free_name(persona.name), picture=picture))
            except Problem as refusal:
                self._app.alert(refusal)
            else:
                self._app.toast(t("room.joined", name=room.personas[-1].name))
