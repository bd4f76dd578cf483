"""A persona's face."""

from tertulia.browser.dom import el
from tertulia.browser.ffi import Js
from tertulia.room.persona import Persona


def avatar(persona: Persona) -> Js:
    """Hidden from screen readers: the name always stands beside it."""
    face = persona.avatar or persona.name[:1]
    if persona.picture:
        face = el("img", src=f"data:image/png;base64,{persona.picture}", alt="")
    return el("span.avatar", face, data_colour=persona.colour, aria_hidden="true")
