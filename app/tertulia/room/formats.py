"""A room as plain JSON: one header that changes, and lines that never do.

A field may be added within a version if it has a default. A newer version is refused untouched.
"""

import dataclasses
from collections.abc import Iterable
from typing import get_args

from tertulia.chats.fields import Fields, Json
from tertulia.errors import Problem
from tertulia.i18n import LANGUAGES
from tertulia.room.lines import Kind, Line, Lines
from tertulia.room.pace import PACES
from tertulia.room.persona import COLOURS, Persona, checked_name
from tertulia.room.room import FEWEST, MOST, Room

VERSION = 1


def header(room: Room) -> Json:
    personas = [dataclasses.asdict(p) | {"openings": list(p.openings)} for p in room.personas]
    plain = {f.name: getattr(room, f.name) for f in dataclasses.fields(room) if f.name != "lines"}
    return {"version": VERSION, **plain, "personas": personas}


def line(said: Line) -> Json:
    return dict(vars(said))


def restore(saved: Json, lines: Iterable[Json]) -> Room:
    fields = Fields(saved)
    if fields.integer("version") > VERSION:
        raise Problem("room.newer")
    personas = tuple(map(_persona, fields.children("personas")))
    if not FEWEST <= len(personas) <= MOST:
        raise Problem("room.damaged")
    return Room(
        id=fields.text("id"),
        title=fields.text("title", ""),
        language=fields.choice("language", LANGUAGES),
        cast=fields.text("cast"),
        personas=personas,
        visitor=checked_name(fields.text("visitor")),
        topic=fields.text("topic", ""),
        wander=fields.flag("wander", True),
        pace=fields.choice("pace", PACES),
        draft=fields.text("draft", ""),
        created=fields.number("created"),
        updated=fields.number("updated"),
        lines=Lines(_line(Fields(row, f"lines[{n}]")) for n, row in enumerate(lines)),
    )


def _persona(fields: Fields) -> Persona:
    return Persona(
        id=fields.text("id"),
        name=checked_name(fields.text("name")),
        personality=fields.text("personality", ""),
        avatar=fields.text("avatar", ""),
        colour=fields.choice("colour", COLOURS),
        openings=fields.texts("openings"),
        muted=fields.flag("muted"),
        picture=fields.text("picture", ""),
        card=fields.text("card", ""),
    )


def _line(fields: Fields) -> Line:
    return Line(
        fields.choice("kind", get_args(Kind)),
        fields.text("speaker", ""),
        fields.text("text"),
        fields.text("persona", ""),
        fields.number("created"),
    )
