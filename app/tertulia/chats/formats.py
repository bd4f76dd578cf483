"""A chat, its entries and its set-up, to and from JSON.

Writing leaves out what is empty. Reading is strict about types and about the tree: an entry's
parent comes before it, so no file can make a loop. An entry that was still being written when it
was saved is read as interrupted.
"""

import binascii
from functools import lru_cache
from typing import get_args

from tertulia.chats.chat import Chat, Entry, State
from tertulia.chats.fields import Fields, Json
from tertulia.chats.record import Record
from tertulia.chats.setup import Setup
from tertulia.errors import Problem
from tertulia.session.messages import Call, Media
from tertulia.session.options import SAMPLING_MODES, Sampling

_STATES: tuple[State, ...] = get_args(State)


def setup_to_json(setup: Setup) -> Json:
    sampling = {name: value for name, value in vars(setup.sampling).items() if value is not None}
    return _filled(
        system=setup.system,
        examples=[{"user": asked, "assistant": answered} for asked, answered in setup.examples],
        sampling=None if sampling == {"mode": "balanced"} else sampling,
        constraint=setup.constraint,
        prefix=setup.prefix,
        tools=list(setup.tools),
        think=setup.think,
    )


def setup_from_json(data: object) -> Setup:
    fields = Fields(data, "setup")
    sampling = fields.child("sampling")
    return Setup(
        system=fields.text("system", ""),
        examples=tuple((e.text("user"), e.text("assistant")) for e in fields.children("examples")),
        sampling=Sampling(
            sampling.choice("mode", SAMPLING_MODES, "balanced"),
            sampling.number("temperature") if sampling.has("temperature") else None,
            sampling.integer("top_k") if sampling.has("top_k") else None,
            sampling.integer("seed") if sampling.has("seed") else None,
        ),
        constraint=fields.text("constraint", ""),
        prefix=fields.text("prefix", ""),
        tools=fields.texts("tools"),
        think=fields.flag("think"),
    )


def entry_to_json(entry: Entry) -> Json:
    return {"id": entry.id, "role": entry.role, "text": entry.text} | _filled(
        parent=entry.parent,
        created=entry.created,
        state=entry.state != "whole" and entry.state,
        thought=entry.thought,
        images=[_image_to_json(image) for image in entry.images],
        calls=[call._asdict() for call in entry.calls],
        model=entry.model,
        first_token=entry.first_token,
        speed=entry.speed,
        carried=entry.carried,
        verbatim=entry.verbatim,
    )


def entry_from_json(fields: Fields) -> Entry:
    state, given = fields.choice("state", _STATES, "whole"), fields.data
    return Entry(
        role=fields.choice("role", ("user", "assistant", "break")),
        text=fields.text("text", ""),
        parent=fields.text("parent", "") or None,
        id=fields.text("id"),
        created=fields.number("created", 0.0),
        state="interrupted" if state == "writing" else state,
        thought=fields.text("thought", ""),
        images=tuple(map(_image_from_json, fields.children("images"))) if "images" in given else (),
        calls=tuple(map(_call_from_json, fields.children("calls"))) if "calls" in given else (),
        model=fields.text("model", ""),
        first_token=fields.number("first_token", 0.0),
        speed=fields.number("speed", 0.0),
        carried=fields.flag("carried"),
        verbatim=fields.flag("verbatim"),
    )


def chat_state(chat: Chat) -> Json:
    return {
        "setup": setup_to_json(chat.setup),
        "draft": chat.draft,
        "images": [_image_to_json(image) for image in chat.images],
        "leaf": chat.leaf,
    }


def chat_to_record(chat: Chat) -> Record:
    items = [entry_to_json(entry) for entry in chat.entries.values()]
    return Record(chat.id, "chat", chat.title, chat.created, chat.updated, chat_state(chat), items)


def chat_from_record(record: Record) -> Chat:
    entries: dict[str, Entry] = {}
    for fields in record.item_fields():
        entry = entry_from_json(fields)
        if entry.parent is not None and entry.parent not in entries:
            raise Problem("store.unknown_entry", path=fields.where("parent"))
        entries[entry.id] = entry
    state = Fields(record.state, "state")
    leaf = state.text("leaf", "") or None
    if leaf is not None and leaf not in entries:
        raise Problem("store.unknown_entry", path=state.where("leaf"))
    return Chat(
        id=record.id,
        title=record.title,
        created=record.created,
        updated=record.updated,
        setup=setup_from_json(state.child("setup").data),
        draft=state.text("draft", ""),
        images=tuple(map(_image_from_json, state.children("images"))),
        entries=entries,
        leaf=leaf or next(reversed(entries), None),
    )


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=16)  # a draft's images are saved along with every key that is typed
def _image_to_json(image: Media) -> Json:
    return {"mime": image.mime, "data": binascii.b2a_base64(image.data, newline=False).decode()}


def _image_from_json(fields: Fields) -> Media:
    try:
        data = binascii.a2b_base64(fields.text("data"), strict_mode=True)
    except ValueError as error:
        raise Problem("store.bad_image", path=fields.path) from error
    if not fields.text("mime").startswith("image/"):
        raise Problem("store.bad_image", path=fields.path)
    return Media("image", fields.text("mime"), data)


def _call_from_json(fields: Fields) -> Call:
    return Call(fields.text("name"), fields.text("arguments"), fields.text("result"))
