"""A persona's own session.

The session holds each recent line once, and only lines that were really said: every attempt runs
on a clone. It is renewed, with the last few lines, well before it is full, and whenever what it
holds is no longer how the talk began.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tertulia import tasks
from tertulia.room.lines import Line
from tertulia.room.prompts import Script
from tertulia.session.messages import Message, assistant
from tertulia.session.options import Expected, PromptOptions, Sampling, SessionOptions
from tertulia.session.protocol import Engine, Listener, Session

MOST_LINES, KEPT_LINES = 16, 3
_FULL = 0.65


@dataclass(frozen=True)
class Talk:
    """The end of the talk, with lines that are prepared but not yet said."""

    topic: str
    recent: list[Line]
    end: int
    """The index in the room that the next line will have."""
    floor: int
    """Lines before this index are forgotten."""
    unsaid: int = 0

    def since(self, index: int) -> list[Line]:
        return self.recent[max(0, len(self.recent) - (self.end - index)) :]


class Seat:
    def __init__(self, engine: Engine, language: str) -> None:
        self.tight = False
        """Set once the window has proved too small for whole personalities and long lines."""
        self._engine = engine
        self._language = language
        self._session: Session | None = None
        self._held: list[Message] = []
        self._asked: list[Message] = []
        self._start = 0
        self._full = False

    async def catch_up(self, script: Script, talk: Talk) -> None:
        """Hear what has been said since the persona last spoke."""
        start = min(self._start, talk.end - KEPT_LINES)
        if self._full or talk.end - max(start, talk.floor) > MOST_LINES:
            start = talk.end - KEPT_LINES
        self._start, self._full = max(start, talk.floor), False
        lines = talk.since(self._start)
        settled = script.messages(talk.topic, lines[: max(0, len(lines) - talk.unsaid)])[:-1]
        self._asked = script.messages(talk.topic, lines)[len(settled) :]
        if settled[: len(self._held)] != self._held:
            self.leave()
        try:
            if self._session is None:
                self._session = await self._engine.create(self._options(settled))
            elif news := settled[len(self._held) :]:
                await self._session.append(news)
        except BaseException:
            self.leave()
            raise
        self._held = settled

    async def attempt(
        self, prefix: str, options: PromptOptions, enough: Callable[[str], bool]
    ) -> str:
        """What the model writes after the prefix, stopped as soon as that is `enough`."""
        assert self._session is not None
        written = ""

        def hear(piece: str) -> None:
            nonlocal written
            written += piece
            if not reply.cancelling() and enough(written):
                reply.cancel()

        trial = await self._session.clone()
        request = [*self._asked, assistant(prefix, prefix=True)]
        reply = asyncio.ensure_future(trial.prompt(request, options, Listener(text=hear)))
        try:
            await asyncio.wait([reply])
            if not reply.cancelled():
                written = reply.result().text
            self._full = trial.context_usage > _FULL * trial.context_window
        finally:
            if not reply.done():
                reply.cancel()
                tasks.ignore_failure(reply)
            trial.destroy()
        return written

    def leave(self) -> None:
        if self._session is not None:
            self._session.destroy()
        self._session, self._held = None, []

    def squeeze(self) -> None:
        """The window overflowed: from now on, make do with less."""
        self.tight = self._full = True

    def _options(self, initial: list[Message]) -> SessionOptions:
        known = self._language in self._engine.info.languages
        text = (Expected("text", (self._language,)),) if known else ()
        return SessionOptions(tuple(initial), text, text, Sampling("slightly-creative"))
