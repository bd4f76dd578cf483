"""A chat is a tree of entries; the transcript is the path from its root to `leaf`.

Editing or regenerating adds a sibling, so no alternative is lost. Every change goes through a
method here, which signals it to whoever draws or saves the chat.
"""

import os
import time
from dataclasses import dataclass, field
from typing import Literal

from tertulia.chats.setup import Setup
from tertulia.session.messages import Call, Media, Message
from tertulia.signals import Signal

State = Literal["whole", "writing", "stopped", "window", "interrupted"]
"""`stopped`: by the person. `window`: it filled the context. `interrupted`: by a fault."""


def new_id() -> str:
    return os.urandom(8).hex()


@dataclass(eq=False)
class Entry:
    """A message, or a break: the model sees nothing before a break unless it is `carried`."""

    role: Literal["user", "assistant", "break"]
    text: str = ""
    parent: str | None = None
    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    state: State = "whole"
    thought: str = ""
    images: tuple[Media, ...] = ()
    calls: tuple[Call, ...] = ()
    model: str = ""
    first_token: float = 0.0
    speed: float = 0.0
    carried: bool = False
    verbatim: bool = False
    """The text was held to a constraint, and is no Markdown."""

    @property
    def message(self) -> Message:
        return Message("user" if self.role == "user" else "assistant", (*self.images, self.text))


@dataclass(eq=False)
class Chat:
    id: str = field(default_factory=new_id)
    title: str = ""
    """Empty until the person names the chat."""
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    setup: Setup = Setup()  # noqa: RUF009
    draft: str = ""
    images: tuple[Media, ...] = ()
    """Those attached to the draft."""
    temporary: bool = False
    entries: dict[str, Entry] = field(default_factory=dict)
    """Oldest first."""
    leaf: str | None = None

    def __post_init__(self) -> None:
        self.changed: Signal[[]] = Signal()
        """The title, set-up, draft or path changed."""
        self.entry_changed: Signal[[Entry]] = Signal()
        """An entry was added, changed, or (if it is no longer in `entries`) removed."""
        self._children: dict[str | None, list[Entry]] = {}
        for entry in self.entries.values():
            self._children.setdefault(entry.parent, []).append(entry)
        self.path: list[Entry] = self._path_to(self.leaf)

    def update(
        self,
        *,
        title: str | None = None,
        setup: Setup | None = None,
        draft: str | None = None,
        images: tuple[Media, ...] | None = None,
    ) -> None:
        self.title = self.title if title is None else title
        self.setup = self.setup if setup is None else setup
        self.draft = self.draft if draft is None else draft
        self.images = self.images if images is None else images
        self.changed.emit()

    def add(self, entry: Entry) -> Entry:
        """Add an entry at the end of the path."""
        entry.parent = self.leaf
        self.entries[entry.id] = entry
        self._children.setdefault(entry.parent, []).append(entry)
        self.leaf = entry.id
        self.path.append(entry)
        self.touch(entry)
        self.changed.emit()
        return entry

    def touch(self, entry: Entry) -> None:
        """Say that an entry's fields have changed."""
        self.updated = time.time()
        self.entry_changed.emit(entry)

    def take_back(self) -> None:
        """Remove the last entry of the path, which has just been added."""
        entry = self.path.pop()
        del self.entries[entry.id]
        self._children[entry.parent].remove(entry)
        self.leaf = entry.parent
        self.touch(entry)
        self.changed.emit()

    def rewind(self, entry_id: str | None) -> None:
        """End the path at an entry, so that the next one added starts a branch there."""
        self.leaf = entry_id
        self.path = self._path_to(entry_id)
        self.changed.emit()

    def follow(self, entry: Entry) -> None:
        """Take the path through an entry, and on through its newest descendants."""
        while children := self.children(entry.id):
            entry = children[-1]
        self.rewind(entry.id)

    def children(self, entry_id: str | None) -> list[Entry]:
        return self._children.get(entry_id, [])

    def history(self) -> list[Entry]:
        """The messages of the path that belong to the model's present conversation."""
        found = []
        for entry in reversed(self.path):
            if entry.role != "break":
                found.append(entry)
            elif not entry.carried:
                break
        return found[::-1]

    def _path_to(self, entry_id: str | None) -> list[Entry]:
        path = []
        while entry_id is not None:
            path.append(self.entries[entry_id])
            entry_id = path[-1].parent
        return path[::-1]
