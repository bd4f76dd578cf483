"""Character Cards, V1 to V3, as JSON or inside a PNG.

Only the fields that are meant for a prompt make the personality. All others, known or not, are
kept with the persona and come back in its export.
"""

import base64
import json
import re
from pathlib import PurePath
from typing import Any

from tertulia.errors import Problem
from tertulia.room import png
from tertulia.room.persona import AVATAR_LIMIT, COLOURS, NAME_LIMIT, Persona
from tertulia.room.text import one_line

MEGABYTES = 30
_PROMPT_FIELDS = ("personality", "description", "scenario", "first_mes", "mes_example")
_V2_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(_PROMPT_FIELDS, ""),
    **dict.fromkeys(("creator_notes", "system_prompt", "post_history_instructions"), ""),
    **dict.fromkeys(("creator", "character_version"), ""),
    "alternate_greetings": [],
    "tags": [],
}
_CHARACTER = re.compile(r"\{\{char\}\}|<bot>|<char>", re.IGNORECASE)
_USER = re.compile(r"\{\{user\}\}|<user>", re.IGNORECASE)
_EXAMPLE_START = re.compile("<start>", re.IGNORECASE)


def fill_names(text: str, character: str, user: str) -> str:
    return _USER.sub(lambda _: user, _CHARACTER.sub(lambda _: character, text))


def check_size(size: int, file_name: str) -> None:
    if size > MEGABYTES * 10**6:
        raise Problem("room.card_large", file=file_name, limit=MEGABYTES)


def read(data: bytes, file_name: str, colour: str = COLOURS[0]) -> Persona:
    """A card without a name takes its file's."""
    check_size(len(data), file_name)
    try:
        card = json.loads(_embedded(data, file_name) if data.startswith(png.SIGNATURE) else data)
        kept = json.dumps(card)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.pos:
            place = {"line": error.lineno, "column": error.colno}
            raise Problem("room.card_syntax", file=file_name, **place) from error
        raise Problem("room.card_unreadable", file=file_name) from error
    fields = _fields(card) if isinstance(card, dict) else {}
    if not any(_text(fields, name) for name in _PROMPT_FIELDS) and not (
        _text(fields, "name") and "description" in fields
    ):
        raise Problem("room.card_empty", file=file_name)
    name = one_line(_text(fields, "name")) or one_line(PurePath(file_name).stem)
    ours = _table(_table(fields, "extensions"), "tertulia")
    return Persona(
        name[:NAME_LIMIT].strip(),
        _personality(fields),
        _text(ours, "avatar")[:AVATAR_LIMIT],
        ours["colour"] if ours.get("colour") in COLOURS else colour,
        tuple(_text(ours, "openings").splitlines()),
        card=kept,
    )


def write(persona: Persona) -> tuple[bytes, str, str]:
    """A file's bytes, extension and type: a PNG if the persona has a picture, or else JSON."""
    card = json.loads(persona.card or "{}")
    fields = _V2_DEFAULTS | {k: v for k, v in _fields(card).items() if v is not None}
    if _personality(fields) != persona.personality:
        fields |= dict.fromkeys(_PROMPT_FIELDS, "") | {"description": persona.personality}
    openings = "\n".join(persona.openings)
    ours = {"avatar": persona.avatar, "colour": persona.colour, "openings": openings}
    fields |= {
        "name": persona.name,
        "extensions": _table(fields, "extensions") | {"tertulia": ours},
    }
    outer = card if _fields(card) is not card else {}
    # Many cards repeat the V1 fields at the top, for old readers.
    outer |= {name: fields[name] for name in ("name", *_PROMPT_FIELDS) if name in outer}
    card = {"spec": "chara_card_v2", "spec_version": "2.0", **outer, "data": fields}
    data = json.dumps(card, ensure_ascii=False, indent=2).encode("utf-8", "replace")
    if not persona.picture:
        return data, "json", "application/json"
    keyword = b"ccv3" if card["spec"] == "chara_card_v3" else b"chara"
    picture = png.with_text(base64.b64decode(persona.picture), keyword, base64.b64encode(data))
    return picture, "png", "image/png"


def _embedded(data: bytes, file_name: str) -> bytes:
    for keyword in (b"ccv3", b"chara"):
        if text := png.find_text(data, keyword, MEGABYTES * 10**6):
            return base64.b64decode(text + b"==")  # some writers leave the padding out
    raise Problem("room.card_plain_png", file=file_name)


def _fields(card: dict[str, Any]) -> dict[str, Any]:
    return _table(card, "data") or card


def _personality(fields: dict[str, Any]) -> str:
    parts = (_EXAMPLE_START.sub("", _text(fields, name)).strip() for name in _PROMPT_FIELDS)
    return "\n\n".join(part for part in parts if part)


def _table(fields: dict[str, Any], name: str) -> dict[str, Any]:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    text = value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""
    return text.replace("\r\n", "\n").strip()
