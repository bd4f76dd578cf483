"""How a room is saved: its header is the record's state, and its lines are the items."""

from dataclasses import replace

from tertulia.chats.fields import Json
from tertulia.chats.keeper import Keeper
from tertulia.chats.record import Record
from tertulia.room import formats, transcript
from tertulia.room.lines import Line
from tertulia.room.room import Room

_OF_EVERY_RECORD = ("id", "title", "created", "updated")


class RoomKind:
    name = "room"

    def blank(self, live: Room) -> Record:
        return Record(live.id, "room", live.title, live.created, live.updated, _state(live))

    def restore(self, record: Record) -> Room:
        shared = {name: getattr(record, name) for name in _OF_EVERY_RECORD}
        return formats.restore(record.state | shared, record.items)

    def watch(self, live: Room, keeper: Keeper) -> None:
        def changed() -> None:
            keeper.rename(live.title)
            keeper.update(_state(live))

        live.changed.connect(changed)
        live.line_added.connect(lambda index, line: keeper.append(_item(index, line)))

    def markdown(self, record: Record, title: str) -> str:
        return transcript.markdown(self.restore(replace(record, title=title)))


def line_index(room: Room, item_id: str) -> int | None:
    index = item_id.partition("@")[0]
    return int(index) if index.isdecimal() and int(index) < len(room.lines) else None


def _state(room: Room) -> Json:
    return {k: v for k, v in formats.header(room).items() if k not in _OF_EVERY_RECORD}


def _item(index: int, line: Line) -> Json:
    """The time tells apart two copies of a room that went on differently from one line."""
    return {"id": f"{index}@{line.created}"} | formats.line(line)
