"""What `data/LANGUAGE.toml` holds: ready casts, their topics, and the wording of prompts."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tertulia.errors import Problem
from tertulia.i18n import LANGUAGES
from tertulia.room.persona import COLOURS, Persona
from tertulia.room.room import FEWEST, MOST, Room

DEFAULT = "small_talk"


@dataclass(frozen=True)
class Phrasebook:
    """The fields are described in `data/en.toml`."""

    visitor: str
    system: str
    company: str
    topic: str
    go_on: str
    label: str
    lead: str
    close: str
    stop: str
    space: str
    openings: list[str]
    assistant_talk: list[str]
    goodbyes: list[str]
    casts: dict[str, dict[str, Any]]

    def scene(self, cast: str) -> str:
        return str(self._cast(cast)["scene"])

    def topics(self, cast: str) -> list[str]:
        return list(self._cast(cast).get("topics") or self.casts[DEFAULT]["topics"])

    def _cast(self, cast: str) -> dict[str, Any]:
        return self.casts.get(cast, self.casts[DEFAULT])


@cache
def phrasebook(language: str) -> Phrasebook:
    path = Path(__file__).parent / "data" / f"{language}.toml"
    return Phrasebook(**tomllib.loads(path.read_text(encoding="utf-8")))


def ready(cast: str, language: str) -> Room:
    book = phrasebook(language)
    return _seated(Room(language, cast, (), book.visitor), book.casts[cast]["personas"])


def from_config(config: Mapping[str, Any], language: str) -> Room:
    """The first room, from the config file's `[room]` table, which may be empty."""
    _check(config, {"language": str, "topic": str, "title": str, "personas": list}, "room")
    language = config.get("language", language)
    if language not in LANGUAGES:
        raise Problem("room.config", setting="room.language")
    book = phrasebook(language)
    personas = config.get("personas", book.casts[DEFAULT]["personas"])
    if not FEWEST <= len(personas) <= MOST:
        raise Problem("room.config_count", fewest=FEWEST, most=MOST)
    topic, title = config.get("topic", ""), config.get("title", "")
    room = Room(language, DEFAULT, (), book.visitor, topic, wander=not topic, title=title)
    return _seated(room, personas)


def _seated(room: Room, personas: list[Any]) -> Room:
    texts = dict.fromkeys(("name", "personality", "avatar", "colour"), str)
    for given in personas:
        _check(given, {**texts, "openings": list}, "room.personas")
        openings = tuple(map(str, given.get("openings", ())))
        persona = Persona(**{"name": "", "colour": room.free_colour, **given, "openings": openings})
        if persona.colour not in COLOURS:
            raise Problem("room.config", setting="room.personas.colour")
        room.seat(persona)
    return room


def _check(table: object, types: Mapping[str, type], where: str) -> None:
    if not isinstance(table, Mapping):
        raise Problem("room.config", setting=where)
    for name, value in table.items():
        if name not in types or not isinstance(value, types[name]):
            raise Problem("room.config", setting=f"{where}.{name}")
