"""The file that one chat is exported as and everything is backed up as, and what else imports.

A file is checked whole before any of it is used. Merging settings never replaces one that this
device has. A plain list of `role` and `content` messages becomes a chat whose id comes from its
content, so importing it twice adds it once.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from tertulia.chats import formats, migrations
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.fields import Fields, Json, parse_json
from tertulia.chats.record import Record, record_from_json
from tertulia.chats.setup import Setup
from tertulia.chats.storage import encode
from tertulia.errors import Problem
from tertulia.i18n import size
from tertulia.preferences import Preferences

FORMAT = "tertulia"
MOST_BYTES = 300_000_000
SETTINGS: dict[str, type] = {"language": str, "room_background": bool}
"""The preferences that mean the same on another device, and the JSON type of each."""

_ROLES = ("user", "assistant", "system", "developer")


@dataclass
class Backup:
    records: list[Record]
    settings: Json = field(default_factory=dict)


def write(records: Iterable[Record], preferences: Preferences | None = None) -> str:
    data: Json = {"format": FORMAT, "version": migrations.current_version()}
    if preferences:
        values = {name: preferences.get(name) for name in SETTINGS}
        data["settings"] = {name: value for name, value in values.items() if value is not None}
    return encode(data | {"conversations": [record.to_json() for record in records]})


def require_size(count: int) -> None:
    if count > MOST_BYTES:
        raise Problem("store.too_large", size=size(count), most=size(MOST_BYTES))


def read(data: str | bytes) -> Backup:
    document = parse_json(data)
    if isinstance(document, list):
        document = {"messages": document}
    if isinstance(document, dict) and document.get("format") == FORMAT:
        return _backup(Fields(document))
    if isinstance(document, dict) and "messages" in document:
        return Backup([_plain_chat(Fields(document))])
    raise Problem("store.unknown_file")


def merge_settings(preferences: Preferences, settings: Json) -> None:
    for name, value in settings.items():
        preferences.set(name, preferences.get(name, value))


def _backup(file: Fields) -> Backup:
    version = file.integer("version")
    migrations.require_known(version)
    records = [
        record_from_json(Fields(migrations.upgrade(fields.data, version), fields.path))
        for fields in file.children("conversations")
    ]
    given = file.child("settings")
    settings = {name: given.data[name] for name in SETTINGS if given.has(name)}
    for name, value in settings.items():
        if not isinstance(value, SETTINGS[name]):
            raise Problem("store.bad_setting", path=given.where(name))
    return Backup(records, settings)


def _plain_chat(file: Fields) -> Record:
    messages = [(_role(message), _content(message)) for message in file.children("messages")]
    if not messages:
        raise Problem("store.no_messages")
    digest = hashlib.sha256(ascii(messages).encode()).hexdigest()[:16]
    system = "\n\n".join(text for role, text in messages if role not in ("user", "assistant"))
    chat = Chat(digest, file.text("title", ""), setup=Setup(system))
    for n, (role, text) in enumerate(messages):
        if role in ("user", "assistant"):
            chat.add(Entry("user" if role == "user" else "assistant", text, id=f"{digest}-{n}"))
    record = formats.chat_to_record(chat)
    record.updated = 0.0  # a file with no time never counts as later than what is here
    return record


def _role(message: Fields) -> str:
    role = {"role": message.text("role").strip().lower()}
    return Fields(role, message.path).choice("role", _ROLES)


def _content(message: Fields) -> str:
    """Text, or a list of text parts as the Prompt API or OpenAI writes them."""
    if not isinstance(message.data.get("content"), list):
        return message.text("content")
    parts = message.children("content")
    for part in parts:
        part.choice("type", ("text",))
    return "".join(part.text("value" if part.has("value") else "text") for part in parts)
