"""What the archive needs of a database, and how a record lies in one.

A conversation is a small head, which is all that a list needs, and named parts: one for each key
of its state, and one for each page of items. So a change rewrites a page, never the conversation.
Beside each page lie its words, folded for search. Every write gives the head a new revision and
names the revisions it may replace, so nothing is written over a change that was not seen.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tertulia.chats import migrations
from tertulia.chats.chat import new_id
from tertulia.chats.fields import Fields, Json, parse_json
from tertulia.chats.record import Record, record_from_json
from tertulia.chats.search import fold
from tertulia.signals import Signal

PAGE_ITEMS = 40
STATE, PAGE = "state:", "page:"


@dataclass
class Stored:
    head: Json
    parts: dict[str, str]


@dataclass
class Change:
    id: str
    expect: list[str | None] | None
    """The revisions that may be replaced, with None for "not stored". None is any stored one."""
    head: Json | None
    """Fields to set. None deletes the conversation."""
    parts: dict[str, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    whole: bool = False
    """Whether parts and words that are not named here go."""


class Storage(Protocol):
    """Every method raises a `Problem` if storage is full or blocked."""

    changed: Signal[[list[str]]]
    """Another tab has written these conversations."""

    async def heads(self, ids: Sequence[str] | None = None) -> list[Json]: ...

    async def read(self, ids: Sequence[str] | None, part: str | None = None) -> list[Stored]:
        """Those of the conversations that exist, or all: each with all its parts or only one."""

    async def write(self, changes: Sequence[Change]) -> bool:
        """Make all of the changes or, if one's expectation is not met, none."""

    async def find(self, terms: Sequence[str]) -> list[dict[str, str]]:
        """For each term: the conversations whose words hold it, and the first page that does."""


def encode(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def page_name(number: int) -> str:
    return f"{PAGE}{number:07}"


def paginate(items: Sequence[Json]) -> dict[str, list[Json]]:
    starts = range(0, len(items), PAGE_ITEMS)
    return {page_name(n): list(items[at : at + PAGE_ITEMS]) for n, at in enumerate(starts)}


def words_of(items: Iterable[Json]) -> str:
    return fold("\n".join(item.get("text") or "" for item in items))


def head_of(record: Record) -> Json:
    return {
        "id": record.id,
        "version": migrations.current_version(),
        "revision": new_id(),
        "kind": record.kind,
        "title": record.title,
        "preview": record.preview,
        "created": record.created,
        "updated": record.updated,
    }


def change_of(
    record: Record, expect: list[str | None], state: Json, pages: Mapping[str, list[Json]]
) -> Change:
    """A change that writes a record's head, and the given keys of its state and pages."""
    parts = {STATE + key: encode(value) for key, value in state.items()}
    parts |= {name: encode(items) for name, items in pages.items()}
    words = {name: words_of(items) for name, items in pages.items()}
    return Change(record.id, expect, head_of(record), parts, words)


def replacement(record: Record, revision: str | None) -> Change:
    change = change_of(record, [revision], record.state, paginate(record.items))
    change.whole = True
    return change


def unpack(stored: Stored) -> tuple[Record, dict[str, list[Json]] | None]:
    """The record, and its pages as they are stored; None for these if it had to be migrated."""
    version = Fields(stored.head).integer("version")
    migrations.require_known(version)
    parts = {name: parse_json(text) for name, text in sorted(stored.parts.items())}
    pages = {name: items for name, items in parts.items() if name.startswith(PAGE)}
    state = {name.removeprefix(STATE): parts[name] for name in parts if name.startswith(STATE)}
    items = [item for page in pages.values() for item in page]
    data = migrations.upgrade(stored.head | {"state": state, "items": items}, version)
    return record_from_json(
        Fields(data)
    ), pages if version == migrations.current_version() else None
