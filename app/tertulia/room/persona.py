"""Who sits in the room. A persona is a value: editing one replaces it, under the same id."""

from dataclasses import dataclass, field

from tertulia.chats.chat import new_id
from tertulia.errors import Problem
from tertulia.room.text import one_line

COLOURS = ("rose", "blue", "amber", "green", "violet", "teal")
NAME_LIMIT, AVATAR_LIMIT = 40, 16


@dataclass(frozen=True)
class Persona:
    name: str
    personality: str = ""
    avatar: str = ""
    """An emoji. Without one, and without a picture, the name's first letter is shown."""
    colour: str = COLOURS[0]
    openings: tuple[str, ...] = ()
    """A few words that the persona likes to begin with. The model writes what follows."""
    muted: bool = False
    picture: str = ""
    """A small PNG in base64."""
    card: str = ""
    """The JSON of the card it was imported from, kept so that an export loses nothing."""
    id: str = field(default_factory=new_id)


def checked_name(typed: str) -> str:
    name = one_line(typed)
    if not name:
        raise Problem("room.name_missing")
    if len(name) > NAME_LIMIT:
        raise Problem("room.name_long", limit=NAME_LIMIT)
    return name
