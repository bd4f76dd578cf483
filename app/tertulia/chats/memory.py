"""Keeps a session in step with a chat, so that the model remembers what the transcript shows.

A session is reused for as long as the chat only grows. After an edit, a branch or another model it
is made anew, from as much of the history as fits. It never gets a message that is off the path.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from tertulia.chats.chat import Entry
from tertulia.chats.setup import Setup
from tertulia.session.errors import QuotaExceededError
from tertulia.session.messages import Message, user
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.session.protocol import NO_OPTIONS, Engine, Session

Turn = Sequence[Entry]
"""A user's message and the replies to it."""

_ROOMY = 0.9  # a history that fills more of the window would overflow at once


class Memory:
    def __init__(self) -> None:
        self.session: Session | None = None
        self._made_for: tuple[Engine, SessionOptions] | None = None
        self._given: list[Entry] = []
        self._unseen = 0
        """How many of the given entries, from the start, the model does not see."""
        self._held: list[tuple[int, int]] = []
        """For each turn that it does see: its number of entries, and its tokens."""
        self._pinned = 0
        self._overflowed = False
        self._lock = asyncio.Lock()

    @property
    def forgotten(self) -> list[Entry]:
        return self._given[: self._unseen] if self.session else []

    def clear(self) -> None:
        if self.session:
            self.session.destroy()
        self.session = self._made_for = None

    def serves(self, engine: Engine, setup: Setup, history: list[Entry]) -> bool:
        """Whether the present session can go on with this history."""
        same = self._made_for == (engine, setup.session_options(engine.info))
        return same and history[: len(self._given)] == self._given

    async def prepare(self, engine: Engine, setup: Setup, history: list[Entry]) -> Session:
        """A session that has been told `history`."""
        async with self._lock:
            try:
                if self.session and self.serves(engine, setup, history):
                    with suppress(QuotaExceededError):  # a turn that fills the window by itself
                        return await self._fill(self.session, history)
                return await self._fill(await self._start(engine, setup, history), history)
            except BaseException:
                self.clear()
                raise

    async def settle(self, turn: Turn, before: int, options: PromptOptions = NO_OPTIONS) -> None:
        """Note that the session, which used `before` tokens, has taken in a turn (or none)."""
        if not (session := self.session):
            return
        tokens = session.context_usage - before
        if turn and self._overflowed:
            *asked, last = self._messages(turn)
            tokens = await session.measure([last])
            tokens += await session.measure(asked, options) if asked else 0
        if turn:
            self._given += turn
            self._held.append((len(turn), tokens))
        if self._overflowed:
            # The API says that turns went, but not how many: their tokens tell.
            excess = self._pinned + sum(held for _, held in self._held) - session.context_usage
            while self._held and excess > self._held[0][1] / 2:
                entries, held = self._held.pop(0)
                self._unseen += entries
                excess -= held
        self._overflowed = False

    async def _start(self, engine: Engine, setup: Setup, history: list[Entry]) -> Session:
        same_model = self._made_for is not None and self._made_for[0] is engine
        first = self._unseen
        continues = same_model and history[: first + 1] == self._given[: first + 1]
        self.clear()
        options = setup.session_options(engine.info)
        self.session = session = await engine.create(options)
        session.overflowed.connect(self._on_overflow)
        self._made_for, self._pinned = (engine, options), session.context_usage
        self._held, self._overflowed = [], False
        # Starting where the last session did lets the engine reuse what it has read.
        self._unseen = await self._first_that_fits(session, history, first if continues else 0)
        self._given = history[: self._unseen]
        return session

    async def _fill(self, session: Session, history: list[Entry]) -> Session:
        for turn in _turns(history[len(self._given) :]):
            before = session.context_usage
            await session.append(self._messages(turn))
            await self.settle(turn, before)
        return session

    async def _first_that_fits(self, session: Session, history: list[Entry], first: int) -> int:
        """`first` if all from there fits well; otherwise where the last half window begins."""
        room = session.context_window - session.context_usage
        used, start, half = 0, len(history), len(history)
        for turn in reversed(_turns(history[first:])):
            used += await session.measure(self._messages(turn))
            if used > room * _ROOMY:
                return half
            start -= len(turn)
            if used <= room / 2 or half == len(history):
                half = start
        return first

    def _messages(self, turn: Turn) -> list[Message]:
        sees = self._made_for is not None and "image" in self._made_for[0].info.abilities
        messages = [user(e.text) if e.images and not sees else e.message for e in turn]
        if calls := turn[-1].calls:
            from tertulia.session.tools import with_results

            messages[:-1] = with_results(messages[:-1], calls)
        return messages

    def _on_overflow(self) -> None:
        self._overflowed = True


def _turns(entries: list[Entry]) -> list[Turn]:
    turns: list[list[Entry]] = []
    for entry in entries:
        if entry.role == "user" or not turns:
            turns.append([])
        turns[-1].append(entry)
    return list(turns)
