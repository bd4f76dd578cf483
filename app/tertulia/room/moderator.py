"""Runs a room: prepares turns ahead, and lets them be said at the room's pace.

Nothing runs until it is asked for, and a pause cancels the model's work at once. A line enters the
room whole; `shown` says how much of it has been typed out. Whatever the visitor changes discards
the turns that were prepared. A failure costs one turn, and a few in a row pause the room.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count

from tertulia import tasks
from tertulia.errors import Problem
from tertulia.room.lines import Line
from tertulia.room.pace import PACES
from tertulia.room.persona import Persona
from tertulia.room.room import Room
from tertulia.room.text import one_line, weight
from tertulia.room.writer import Writer
from tertulia.session.protocol import Engine
from tertulia.signals import Signal

FAILURES = 3
MESSAGE_LIMIT, TOPIC_LIMIT = 1200, 200
_AHEAD = 2  # turns; the second absorbs a retry or a renewal
_TICK = 0.12  # seconds; every frame that is drawn takes time from the model
_TYPING_SHARE = 0.4  # of a pause, during which the next speaker is seen typing


class Moderator:
    def __init__(
        self,
        room: Room,
        engine: Callable[[], Awaitable[Engine]],
        sleep: Callable[[float], Awaitable[object]] = asyncio.sleep,
    ) -> None:
        self.room = room
        self.writer = Writer(room)
        self.changed: Signal[[]] = Signal()
        """`running`, `typing` or `shown` changed."""
        self.failed: Signal[[Exception]] = Signal()
        self.shown: int | None = None
        """How many characters of the last line can be seen, while it is being typed out."""
        self._engine, self._sleep = engine, sleep
        self._task: asyncio.Task[None] | None = None
        self._opening: asyncio.Future[Engine] | None = None
        self._endless = self._expecting = self._held = False
        self._ahead: list[Line] = []
        self._writing: Persona | None = None
        self._company = room.personas, room.visitor
        room.changed.connect(self._on_change)

    @property
    def running(self) -> bool:
        return self._task is not None

    @property
    def typing(self) -> Persona | None:
        if not self._expecting:
            return None
        ready = next((line for line in self._ahead if line.kind == "persona"), None)
        return self.room.persona(ready.persona) if ready else self._writing

    def start(self) -> None:
        self._endless = True
        self._restart()

    def pause(self) -> None:
        if self._task is not None:
            self._task.cancel()
        self._rest()

    def hold(self, away: bool) -> None:
        """Pause while nobody is looking, and go on when they are back."""
        if away and self._endless:
            self.pause()
            self._held = True
        elif not away and self._held:
            self.start()

    def say(self, text: str) -> None:
        """Add the visitor's line. A paused room answers it once, and stays paused."""
        if len(text) > MESSAGE_LIMIT:
            raise Problem("room.message_long", length=len(text), limit=MESSAGE_LIMIT)
        said = "\n".join(one_line(row) for row in text.strip().splitlines())
        self.shown = None
        self.room.update(draft="")
        self.room.add(Line("human", self.room.visitor, said))
        self._restart()

    def ask(self, persona: Persona) -> None:
        """Let a persona speak next, even a muted one."""
        self._restart(persona)

    def set_topic(self, typed: str = "") -> None:
        """Stay on the visitor's topic or, without one, move on to a fresh one."""
        topic = one_line(typed)
        if len(topic) > TOPIC_LIMIT:
            raise Problem("room.message_long", length=len(topic), limit=TOPIC_LIMIT)
        line = Line("topic", "", topic) if topic else self.writer.fresh_topic()
        self.shown = None
        self.room.update(topic=line.text, wander=not topic)
        if len(self.room.lines):
            self.room.add(line)
        if self.running:
            self._restart()

    def close(self) -> None:
        self.pause()
        self.room.changed.disconnect(self._on_change)
        self.writer.close()

    def _on_change(self) -> None:
        company, self._company = self._company, (self.room.personas, self.room.visitor)
        if company != self._company and self.running:
            self._restart()

    def _restart(self, first: Persona | None = None) -> None:
        if self._task is not None:
            self._task.cancel()
        self._task = tasks.spawn(self._run(first))
        self._ahead, self._writing, self._held = [], first, False
        self._set(shown=None, expecting=True)

    def _rest(self) -> None:
        self._task, self._endless, self._held = None, False, False
        self._set(shown=None, expecting=False)

    def _set(self, *, shown: int | None, expecting: bool) -> None:
        self.shown, self._expecting = shown, expecting
        self.changed.emit()

    async def _run(self, first: Persona | None) -> None:
        ready: asyncio.Queue[list[Line] | Exception] = asyncio.Queue()
        space = asyncio.Semaphore(_AHEAD)
        preparing = tasks.spawn(self._prepare(first, ready, space))
        try:
            while not isinstance(turn := await ready.get(), Exception):
                del self._ahead[: len(turn)]
                space.release()
                await self._perform(turn, ready)
                if not self._endless:
                    break
                await self._leave_to_read(turn[-1].text)
        finally:
            preparing.cancel()
        self._rest()
        if isinstance(turn, Exception):
            self.failed.emit(turn)

    async def _prepare(
        self,
        first: Persona | None,
        ready: asyncio.Queue[list[Line] | Exception],
        space: asyncio.Semaphore,
    ) -> None:
        ahead = self._ahead
        try:
            for _ in count() if self._endless else range(1):
                await space.acquire()
                turn = await self._write(first, ahead)
                ahead += turn
                ready.put_nowait(turn)
                first = None
        except Exception as error:
            ready.put_nowait(error)

    async def _write(self, asked: Persona | None, ahead: list[Line]) -> list[Line]:
        if asked is None and all(persona.muted for persona in self.room.personas):
            raise Problem("room.all_muted")
        for failures in count(1):
            engine = await self._open_engine()
            self._writing = asked or self.writer.speaker(ahead)
            self.changed.emit()
            try:
                return await self.writer.write(engine, self._writing, ahead)
            except Exception:
                if failures == FAILURES:
                    raise
        raise AssertionError

    async def _open_engine(self) -> Engine:
        """A pause, as when the tab is hidden, must not break off a model's download."""
        if self._opening is None or self._opening.done():
            self._opening = asyncio.ensure_future(self._engine())
            tasks.ignore_failure(self._opening)
        await asyncio.wait([self._opening])
        return self._opening.result()

    async def _perform(
        self, turn: list[Line], ready: asyncio.Queue[list[Line] | Exception]
    ) -> None:
        text, typed = turn[-1].text, 0.0
        for line in turn:
            self.shown = 1 if line is turn[-1] else None
            self.room.add(replace(line, created=time.time()))
        while True:
            pace = PACES[self.room.pace]
            typed += _TICK * pace.typing * len(text) / weight(text)
            if typed >= len(text) or not (pace.breath or ready.empty()):
                break
            self._set(shown=int(typed), expecting=False)
            await self._sleep(_TICK)
        self._set(shown=None, expecting=False)

    async def _leave_to_read(self, text: str) -> None:
        pause = PACES[self.room.pace].pause(text)
        await self._sleep(pause * (1 - _TYPING_SHARE))
        self._set(shown=None, expecting=True)
        await self._sleep(pause * _TYPING_SHARE)
