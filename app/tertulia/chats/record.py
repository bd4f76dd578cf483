"""A saved conversation of any kind: a header, a state and a list of items.

The archive knows only that an item has an `id` and may have a `text`. What else is in the state
and the items is the business of the kind, a chat or a room.
"""

from dataclasses import dataclass, field

from tertulia.chats.fields import Fields, Json
from tertulia.errors import Problem

_PREVIEW_LENGTH = 80


@dataclass
class Record:
    id: str
    kind: str
    title: str = ""
    """Empty until the person gives one."""
    created: float = 0.0
    updated: float = 0.0
    state: Json = field(default_factory=dict)
    items: list[Json] = field(default_factory=list)

    @property
    def preview(self) -> str:
        """The first words, which stand in for a title."""
        texts = (item.get("text") or "" for item in self.items)
        first = next((text for text in texts if text.strip()), self.state.get("draft") or "")
        return " ".join(first.lstrip()[: 2 * _PREVIEW_LENGTH].split())[:_PREVIEW_LENGTH]

    def to_json(self) -> Json:
        return dict(vars(self))

    def item_fields(self) -> list[Fields]:
        return [Fields(item, f"items[{n}]") for n, item in enumerate(self.items)]


def record_from_json(fields: Fields) -> Record:
    items: dict[str, Json] = {}
    for item in fields.children("items"):
        item.text("text", "")
        if items.setdefault(item.text("id"), item.data) is not item.data:
            raise Problem("store.repeated_id", path=item.where("id"))
    state = fields.child("state")
    state.text("draft", "")
    return Record(
        fields.text("id"),
        fields.text("kind"),
        fields.text("title", ""),
        fields.number("created", 0.0),
        fields.number("updated", 0.0),
        state.data,
        list(items.values()),
    )


def merge(ours: Record, theirs: Record) -> Record:
    """Two copies of one conversation as one: every item of both, and the later one's state."""
    earlier, later = (ours, theirs) if theirs.updated > ours.updated else (theirs, ours)
    items = {item["id"]: item for item in ours.items}
    for item in theirs.items:
        if later is theirs or item["id"] not in items:
            items[item["id"]] = item
    title, state = later.title or earlier.title, later.state
    for unsent in ("draft", "images"):
        if ours.state.get(unsent) and not state.get(unsent):
            state = state | {unsent: ours.state[unsent]}
    return Record(ours.id, ours.kind, title, ours.created, later.updated, state, [*items.values()])
