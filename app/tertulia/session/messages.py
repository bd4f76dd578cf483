"""A message is a role and typed parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Media:
    """An encoded image or sound, as it would lie in a file."""

    kind: Literal["image", "audio"]
    mime: str
    data: bytes


@dataclass(frozen=True)
class Message:
    role: Role
    parts: tuple[str | Media, ...]
    prefix: bool = False

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def media(self) -> list[Media]:
        return [part for part in self.parts if isinstance(part, Media)]


class Call(NamedTuple):
    """One use of a tool."""

    name: str
    arguments: str
    """A JSON object."""
    result: str


Messages = Sequence[Message]


def system(text: str) -> Message:
    return Message("system", (text,))


def user(*parts: str | Media) -> Message:
    return Message("user", parts)


def assistant(text: str, *, prefix: bool = False) -> Message:
    return Message("assistant", (text,), prefix)


def with_note(messages: Messages, note: str) -> list[Message]:
    """The messages with a note as the user's last words, before any prefix."""
    told = list(messages)
    end = len(told) - (bool(told) and told[-1].prefix)
    if end and told[end - 1].role == "user":
        told[end - 1] = user(*told[end - 1].parts, f"\n\n{note}")
    else:
        told.insert(end, user(note))
    return told
