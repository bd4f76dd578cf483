"""The items of an open conversation, in the pages that they are stored as.

A page holds few items and little text, as the last one is written again and again. Items that will
never change are compressed once their page is full, so an endless room stays small in memory.
"""

import json
import zlib
from collections.abc import Iterator, Mapping

from tertulia.chats.fields import Json
from tertulia.chats.storage import PAGE_ITEMS, encode, page_name

_PAGE_CHARACTERS = 16_000


class Pages(Mapping[str, list[Json]]):
    def __init__(self, pages: Mapping[str, list[Json]]) -> None:
        self._pages: dict[str, list[Json] | bytes] = dict(pages)
        self._page_of = {item["id"]: name for name, page in pages.items() for item in page}

    def __getitem__(self, name: str) -> list[Json]:
        page = self._pages[name]
        return page if isinstance(page, list) else list(json.loads(zlib.decompress(page)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._pages)

    def __len__(self) -> int:
        return len(self._pages)

    def append(self, item: Json) -> str:
        """Add an item that will never change. Gives the name of its page, as `put` does."""
        name = self._with_room()
        if not self[name] and len(self) > 2:
            full = page_name(len(self) - 2)
            self._pages[full] = zlib.compress(json.dumps(self[full]).encode())
        self[name].append(item)
        return name

    def put(self, item: Json) -> str | None:
        """Add an item at the end, or replace the one with its id. None if nothing changed."""
        name = self._page_of.get(item["id"])
        if name is None:
            name = self._page_of[item["id"]] = self._with_room()
            self[name].append(item)
        elif item in self[name]:
            return None
        else:
            self._pages[name] = [item if old["id"] == item["id"] else old for old in self[name]]
        return name

    def drop(self, item_id: str) -> str | None:
        if name := self._page_of.pop(item_id, None):
            self._pages[name] = [item for item in self[name] if item["id"] != item_id]
        return name

    def _with_room(self) -> str:
        name = next(reversed(self._pages), "")
        if not name or len(self[name]) >= PAGE_ITEMS or len(encode(self[name])) > _PAGE_CHARACTERS:
            name = page_name(len(self))
            self._pages[name] = []
        return name
