"""Which room is open."""

from collections.abc import Mapping
from typing import Any

from tertulia import i18n
from tertulia.room import casts
from tertulia.room.room import Room
from tertulia.signals import Signal


class Rooms:
    def __init__(self, config: Mapping[str, Any]) -> None:
        """`config` is the config file's `[room]` table."""
        self.opened: Signal[[Room]] = Signal()
        self._config = config
        self.current = casts.from_config(config, i18n.language())

    def open(self, room: Room) -> None:
        self.current = room
        self.opened.emit(room)

    def new(self, cast: str = "", language: str = "") -> None:
        """Open an empty room with a ready cast. The site's own stands in for the default one."""
        language = language or i18n.language()
        own = cast == casts.DEFAULT and self._config.get("language", language) == language
        if own or not cast:
            self._follow(casts.from_config(self._config, language))
        else:
            self._follow(casts.ready(cast, language))

    def again(self) -> None:
        """Open an empty room with the same personas."""
        old = self.current
        self.open(Room(old.language, old.cast, old.personas, old.visitor, pace=old.pace))

    def _follow(self, room: Room) -> None:
        """The visitor keeps their name, their pace and an unsent draft."""
        old = self.current
        if old.visitor != casts.phrasebook(old.language).visitor:
            room.visitor = room.free_name(old.visitor)
        room.pace, room.draft = old.pace, old.draft
        self.open(room)
