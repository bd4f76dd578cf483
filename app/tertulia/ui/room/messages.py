"""The talk as bubbles, and who is typing. A screen reader hears each line once it is whole."""

from tertulia.browser.dom import el, fill, find, update
from tertulia.browser.ffi import Js
from tertulia.i18n import t
from tertulia.room.moderator import Moderator
from tertulia.room.persona import Persona
from tertulia.ui.app import App
from tertulia.ui.room.avatar import avatar
from tertulia.ui.scroller import Scroller


class Messages:
    def __init__(self, app: App, moderator: Moderator) -> None:
        self.scroller: Scroller[int] = Scroller(t("room.log"), self._render, key=int)
        self.typing: Js = el("div.room-typing")
        self._app = app
        self.open(moderator)

    def open(self, moderator: Moderator) -> None:
        self._moderator, self._room = moderator, moderator.room
        self._personas = self._room.personas
        self._count = self._whole = len(self._room.lines)
        self._typist: Persona | None = None
        fill(self.typing)
        self.scroller.reset(range(self._count))

    def draw(self) -> None:
        room, shown = self._room, self._moderator.shown
        if self._count != len(room.lines):
            self._count = len(room.lines)
            self.scroller.show(range(self._count))
        if self._personas != room.personas:
            self._personas = room.personas
            for index in self.scroller.visible:
                self.scroller.redraw(index)
        whole = self._count - (shown is not None)
        if self._whole < whole:
            self._write(self._whole)
            if (line := room.lines[whole - 1]).kind == "persona":
                self._app.announce(t("room.said", name=line.speaker, text=line.text))
        self._whole = whole
        if shown is not None:
            self._write(whole)
        self._draw_typist()

    def _draw_typist(self) -> None:
        typist = self._moderator.typing
        if typist == self._typist:
            return
        self._typist = typist
        if typist is None:
            fill(self.typing)
        else:
            dots = el("span.room-dots", el("i"), el("i"), el("i"))
            fill(self.typing, avatar(typist), t("room.typing", name=typist.name), dots)

    def _shown(self, index: int) -> int | None:
        return self._moderator.shown if index == len(self._room.lines) - 1 else None

    def _write(self, index: int) -> None:
        node, line, shown = self.scroller.node(index), self._room.lines[index], self._shown(index)
        if node is not None and line.kind == "persona":
            find("[data-text]", node).textContent = line.text[:shown]
            update(node, aria_busy=None if shown is None else "true")

    def _render(self, index: int) -> Js:
        line, shown = self._room.lines[index], self._shown(index)
        language = self._room.language
        if line.kind == "topic":
            return el("p.room-topic", t("room.topic"), el("strong", line.text, lang=language))
        human = line.kind == "human"
        persona = self._room.persona(line.persona) or Persona(line.speaker, colour="")
        return el(
            "article.room-line",
            None if human else avatar(persona),
            el("span.room-speaker", line.speaker),
            el("p.room-bubble", line.text[:shown], data_text=True, lang=language, dir="auto"),
            data_role="user" if human else "assistant",
            data_speaker=line.speaker,
            data_colour=persona.colour,
            aria_busy=None if shown is None else "true",
        )
