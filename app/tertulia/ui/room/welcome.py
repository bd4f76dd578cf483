"""An empty room: who is there, the place for Start, and the other casts and languages."""

from tertulia.browser.dom import Event, el, fill, update
from tertulia.browser.ffi import Js
from tertulia.i18n import LANGUAGES, t
from tertulia.room.current import Rooms
from tertulia.room.persona import Persona
from tertulia.ui import kit
from tertulia.ui.room.avatar import avatar

_CASTS = {
    "small_talk": ("room.cast_small_talk", "coffee"),
    "debate": ("room.cast_debate", "scale"),
    "practice": ("room.cast_practice", "graduation-cap"),
    "brainstorm": ("room.cast_brainstorm", "lightbulb"),
}


class Welcome:
    def __init__(self, rooms: Rooms) -> None:
        self._rooms = rooms
        self._drawn: tuple[Persona, ...] = ()
        self.action: Js = el("div.room-action")
        self._faces = el("ul.room-faces")
        self._casts = {
            cast: kit.button(t(key), self._choose, symbol, "small", data_key=cast)
            for cast, (key, symbol) in _CASTS.items()
        }
        self._language = kit.select(LANGUAGES.items(), rooms.current.language, self._translate)
        self.root: Js = el(
            "div.room-welcome",
            el("h2", t("room.welcome")),
            el("p.muted", t("room.welcome_text")),
            self._faces,
            self.action,
            el("div.row", [*self._casts.values()], role="group", aria_label=t("room.casts")),
            kit.field(t("room.language"), self._language),
        )

    def draw(self) -> None:
        room = self._rooms.current
        if room.personas == self._drawn:
            return
        self._drawn = room.personas
        self._language.value = room.language
        update(self._faces, lang=room.language)
        fill(self._faces, [_face(persona) for persona in room.personas])
        for cast, button in self._casts.items():
            update(button, aria_pressed=str(cast == room.cast).lower())

    def _choose(self, event: Event) -> None:
        self._rooms.new(event.key, self._rooms.current.language)

    def _translate(self, event: Event) -> None:
        self._rooms.new(self._rooms.current.cast, event.target.value)


def _face(persona: Persona) -> Js:
    return el("li", avatar(persona), el("strong", persona.name), el("p.hint", persona.personality))
