"""Turns messages into the prompt that a model was trained on, through its own chat template.

Text stays text: a control token spelled out in a message is broken by a zero-width space, so it
cannot forge a turn. A template that refuses a system role, or two turns of one role, is given the
same words in a shape that it takes.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tertulia.session.errors import NotSupportedError
from tertulia.session.messages import Message, Messages, Role, assistant, system, user
from tertulia.session.runtime import Prompt

Render = Callable[[dict[str, Any]], str]
"""Fills the Jinja template from its variables; raises ValueError if the template refuses."""

_A, _B, _C = (f"\ue000{name}\ue001" for name in "ABC")  # marks that no template holds


@dataclass(frozen=True)
class Frame:
    """What the template puts before and after the text of a message."""

    lead: str
    trail: str


class ChatTemplate:
    def __init__(self, render: Render, control_tokens: Iterable[str], marker: str = "") -> None:
        self._render = render
        self._marker = marker
        self._controls = tuple(token for token in (*control_tokens, marker) if len(token) > 1)
        starts = sorted({token[:2] for token in self._controls})
        self._control_start = re.compile("|".join(f"(?={re.escape(s)})" for s in starts) or "$^")

        self._typed_parts = False
        self._typed_parts = not self._takes([("user", _A)])
        self._has_system = self._takes([("system", _A), ("user", _B)])
        self._alternates = not self._takes([("assistant", _A), ("user", _B), ("user", _C)])
        self.frames = self._find_frames()

    def prompt(self, messages: Messages, *, think: bool = False) -> Prompt:
        """The messages, then the opening of the reply."""
        turns = self._fit([(message.role, self.content(message)) for message in messages])
        try:
            text = self._fill(turns, think=think)
        except ValueError as error:
            raise NotSupportedError("session.template", detail=str(error)) from error
        return Prompt(text, tuple(media for message in messages for media in message.media))

    def unfinished(self, messages: Messages, draft: str, *, think: bool = False) -> Prompt:
        """The prompt as far as a user message that begins with `draft` settles it."""
        whole = self.prompt([*messages, user(draft + _A)], think=think)
        return Prompt(whole.text.rpartition(_A)[0], whole.media)

    def content(self, message: Message) -> str:
        pieces, run = [], ""
        for part in message.parts:
            if isinstance(part, str):
                run += part
            else:
                pieces.append(self.escape(run))
                run = ""
        return self._marker.join([*pieces, self.escape(run)])

    def escape(self, text: str) -> str:
        # Lone surrogates cannot be sent as UTF-8.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        pieces, done = [], 0
        for match in self._control_start.finditer(text):
            if text.startswith(self._controls, match.start()):
                pieces.append(text[done : match.start() + 1])
                done = match.start() + 1
        return "\u200b".join([*pieces, text[done:]])

    def _fit(self, turns: list[tuple[Role, str]]) -> list[tuple[Role, str]]:
        if all(role == "system" for role, _ in turns):
            turns = [*turns, ("user", "")]
        fitted: list[tuple[Role, str]] = []
        for index, (given, text) in enumerate(turns):
            role: Role = "user" if given == "system" and not self._has_system else given
            last = fitted[-1][0] if fitted else "system"
            follows_system = index == 1 and turns[0][0] == "system"
            if role == last != "system" and (self._alternates or follows_system):
                fitted[-1] = (role, f"{fitted[-1][1]}\n\n{text}")
            elif role == "assistant" and last == "system" and self._alternates:
                fitted += [("user", ""), (role, text)]
            else:
                fitted.append((role, text))
        return fitted

    def _fill(self, turns: list[tuple[Role, str]], *, think: bool = False) -> str:
        def content(text: str) -> object:
            return [{"type": "text", "text": text}] if self._typed_parts else text

        messages = [{"role": role, "content": content(text)} for role, text in turns]
        return self._render(
            {"messages": messages, "add_generation_prompt": True, "enable_thinking": think}
        )

    def _takes(self, turns: list[tuple[Role, str]]) -> bool:
        try:
            filled = self._fill(turns)
        except ValueError:
            return False
        return all(text in filled for _, text in turns)

    def _find_frames(self) -> dict[Role, Frame]:
        marks = f"{_A}|{_B}|{_C}"
        chat = re.split(marks, self.prompt([user(_A), assistant(_B), user(_C)]).text)
        opening = re.split(marks, self.prompt([system(_A), user(_B)]).text)
        try:
            _, after_user, after_reply, _ = chat
            head, after_system, _ = opening
        except ValueError as error:
            raise NotSupportedError("session.template_loses_text") from error
        return {
            "system": Frame(head, after_system),
            "user": Frame(after_reply, after_user),
            "assistant": Frame(after_user, after_reply),
        }
