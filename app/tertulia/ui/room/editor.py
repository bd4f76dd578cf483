"""The dialog in which a persona is written."""

from dataclasses import replace

from tertulia.browser.dom import Event, el, find
from tertulia.browser.ffi import Js
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.room.persona import AVATAR_LIMIT, COLOURS, NAME_LIMIT, Persona
from tertulia.room.prompts import ROOMY
from tertulia.room.room import Room
from tertulia.room.text import one_line
from tertulia.ui import kit

_FACES = "🦊🦉🐙🐢🌻🎻🔭🧭🎩🤖"


class Editor:
    _room: Room
    _persona: Persona
    _avatar: Js

    async def edit(self, room: Room, persona: Persona) -> tuple[str, Persona]:
        """The button pressed (`save`, `export`, `remove` or ""), and the persona as written."""
        self._room, self._persona = room, persona
        name = el("input", value=persona.name, required=True, maxlength=NAME_LIMIT)
        self._avatar = el("input", value=persona.avatar, maxlength=AVATAR_LIMIT)
        personality = el("textarea", persona.personality, rows=4, lang=room.language)
        openings = el("textarea", "\n".join(persona.openings), rows=3, lang=room.language)
        faces = [el("button.icon-button", f, type="button", on_click=self._pick) for f in _FACES]
        colours = el(
            "fieldset.room-colours",
            el("legend", t("room.colour")),
            [_swatch(colour, checked=colour == persona.colour) for colour in COLOURS],
        )
        buttons = [("save", t("room.save"), "primary"), ("", t("shell.cancel"), "")]
        title = t("room.add")
        if room.persona(persona.id):
            title = t("room.edit", name=persona.name)
            buttons += [
                ("export", t("room.export"), "quiet"),
                ("remove", t("room.remove"), "quiet.danger"),
            ]
        pressed = await kit.dialog(
            title,
            el("div", kit.field(t("room.name"), name), on_input=self._check_name),
            kit.field(t("room.personality"), personality, t("room.personality_hint", limit=ROOMY)),
            el("div.room-avatars", kit.field(t("room.avatar"), self._avatar), el("div", faces)),
            colours,
            kit.field(t("room.openings"), openings, t("room.openings_hint")),
            buttons=buttons,
        )
        face = one_line(self._avatar.value)
        return pressed, replace(
            persona,
            name=name.value,
            personality=personality.value.strip(),
            avatar=face,
            picture=persona.picture if face == persona.avatar else "",
            colour=find(":checked", colours).value,
            openings=tuple(filter(None, map(one_line, openings.value.splitlines()))),
        )

    def _pick(self, event: Event) -> None:
        self._avatar.value = event.target.textContent

    def _check_name(self, event: Event) -> None:
        """A name that the room would refuse keeps the dialog open, so nothing typed is lost."""
        box = event.native.target
        try:
            self._room.own_name(box.value, self._persona.id)
        except Problem as refusal:
            box.setCustomValidity(str(refusal))
        else:
            box.setCustomValidity("")


def _swatch(colour: str, *, checked: bool) -> Js:
    label = t(f"room.colour_{colour}")
    return el(
        "input",
        type="radio",
        name="colour",
        value=colour,
        checked=checked,
        data_colour=colour,
        aria_label=label,
        title=label,
    )
