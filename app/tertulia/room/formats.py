"""A room as plain JSON: one header that changes, and lines that never do.

A field may be added within a version if it has a default. A newer version is refused untouched.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, get_args

from tertulia.errors import Problem
from tertulia.i18n import LANGUAGES
from tertulia.room.lines import Kind, Line, Lines
from tertulia.room.pace import PACES
from tertulia.room.persona import COLOURS, Persona
from tertulia.room.room import FEWEST, MOST, Room

VERSION = 1

_Types = Mapping[str, type | tuple[type, ...]]
_TIME = (int, float)
_HEADER: _Types = {
    **dict.fromkeys(("id", "title", "language", "cast", "visitor", "topic", "pace", "draft"), str),
    "wander": bool,
    "created": _TIME,
    "updated": _TIME,
}
_PERSONA: _Types = {
    **dict.fromkeys(("id", "name", "personality", "avatar", "colour", "picture", "card"), str),
    "muted": bool,
}
_LINE: _Types = {"kind": str, "speaker": str, "text": str, "persona": str, "created": _TIME}


def header(room: Room) -> dict[str, Any]:
    personas = [asdict(p) | {"openings": list(p.openings)} for p in room.personas]
    fields = {name: getattr(room, name) for name in _HEADER}
    return {"version": VERSION, **fields, "personas": personas}


def line(said: Line) -> dict[str, Any]:
    return {name: getattr(said, name) for name in _LINE}


def restore(saved: Mapping[str, Any], lines: Iterable[Mapping[str, Any]]) -> Room:
    try:
        if saved["version"] > VERSION:
            raise Problem("room.newer")
        personas = tuple(_persona(persona) for persona in saved["personas"])
        room = Room(**_fields(saved, _HEADER), personas=personas, lines=Lines(map(_line, lines)))
        _require(room.language in LANGUAGES and room.pace in PACES)
        _require(FEWEST <= len(personas) <= MOST)
    except (KeyError, TypeError, ValueError) as error:
        raise Problem("room.damaged") from error
    return room


def _persona(saved: Mapping[str, Any]) -> Persona:
    persona = Persona(**_fields(saved, _PERSONA), openings=tuple(map(str, saved["openings"])))
    _require(persona.colour in COLOURS and bool(persona.name.strip()))
    return persona


def _line(saved: Mapping[str, Any]) -> Line:
    _require(saved["kind"] in get_args(Kind))
    return Line(**_fields(saved, _LINE))


def _fields(saved: Mapping[str, Any], types: _Types) -> dict[str, Any]:
    fields = {name: saved[name] for name in types if name in saved}
    _require(all(isinstance(value, types[name]) for name, value in fields.items()))
    return fields


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
