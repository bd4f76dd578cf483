"""Writes one reply, which may take several runs of the model.

A reply that reaches the end of the window goes on after older turns are dropped; with none left to
drop it ends, and says so. A constrained reply that runs long, or in circles, is brought to a valid
close, and its `finish` is "length".
"""

import asyncio
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from tertulia.session import reasoning
from tertulia.session.model import LocalModel
from tertulia.session.protocol import Finish, Listener, Reply
from tertulia.session.runtime import Outcome, Prompt
from tertulia.session.stopwatch import Stopwatch

if TYPE_CHECKING:
    from tertulia.session.constraints import Compiled

CLOSE_AFTER = 1024
"""Tokens after which a constrained reply is closed as soon as its constraint allows."""
_ENDLESS_NUMBER = 40  # digits
_LOOP = 200  # characters that a repetition must fill, and the longest thing repeated
_LAPS = 5


def _runs_away(text: str) -> bool:
    if len(text) >= _ENDLESS_NUMBER and text[-_ENDLESS_NUMBER:].isdecimal():
        return True
    periods = range(1, min(_LOOP, len(text) // _LAPS) + 1)
    return any(text.endswith(text[-size:] * max(_LAPS, _LOOP // size)) for size in periods)


class Writer:
    def __init__(
        self, model: LocalModel, listener: Listener, prefix: str, constraint: "Compiled | None"
    ) -> None:
        self._model = model
        self._listener = listener
        self._prefix = prefix
        self._constraint = constraint
        self._stopwatch = Stopwatch()
        self._raw: list[str] = []
        self._text: list[str] = []
        self._thought: list[str] = []

    async def write(
        self,
        opening: Callable[[], Prompt],
        options: Mapping[str, object],
        *,
        room: Callable[[int], int],
        most: int,
        max_tokens: int | None,
    ) -> Reply:
        """`opening` gives the prompt as the window now stands, and `most` the longest reply.

        `room(n)` makes room for a reply of `n` tokens if it can, and gives the room there is.
        """
        may_think = not (self._prefix or self._constraint)
        prompt = opening()
        opened = reasoning.is_open(prompt.text)
        begun = (reasoning.CLOSE if opened and not may_think else "") + self._model.template.escape(
            self._prefix
        )
        splitter = reasoning.Splitter(self._say, self._think, opened=opened)
        feed = splitter.feed if may_think else self._say

        def on_text(chunk: str) -> None:
            self._stopwatch.tick()
            self._raw.append(chunk)
            feed(chunk)

        tokens, close_at = 0, min(CLOSE_AFTER, (most - self.missing()) // 2)
        finish: Finish = "window"
        while (end := room(tokens + 1)) > tokens:
            written, run = "".join(self._raw), dict(options)
            closing = self._constraint is not None and (tokens >= close_at or _runs_away(written))
            if self._constraint:
                run["grammar"] = self._constraint.grammar(self._prefix + written, closing=closing)
                close_at = 0 if closing else close_at
                end = end if closing else min(end, close_at)
            run["max_tokens"] = min(end, max_tokens or end) - tokens
            prompt = opening() if tokens else prompt
            generate = self._watched if self._constraint and not closing else self._generate
            outcome = await generate(prompt.then(begun + written), run, on_text)
            tokens += outcome.tokens
            # A grammar counts a control token as text, but the reply leaves it out.
            if tokens == max_tokens or not (outcome.cut or (outcome.tokens and self.missing())):
                finish = "length" if outcome.cut or closing else "stop"
                break
        splitter.close()
        watch = self._stopwatch
        text, thought = "".join(self._text), "".join(self._thought).strip()
        return Reply(text, thought, finish, tokens, watch.first_token, watch.speed(tokens))

    def missing(self) -> int:
        """The fewest characters that the constraint still asks for."""
        written = self._prefix + "".join(self._raw)
        return (self._constraint and self._constraint.missing(written)) or 0

    async def _generate(
        self, prompt: Prompt, run: Mapping[str, object], on_text: Callable[[str], object]
    ) -> Outcome:
        return await self._model.runtime.generate(prompt, run, on_text, self._listener.reading)

    async def _watched(
        self, prompt: Prompt, run: Mapping[str, object], on_text: Callable[[str], object]
    ) -> Outcome:
        """A run that is cut as soon as it runs away."""
        start, caller = len(self._raw), asyncio.current_task()

        def watch(chunk: str) -> None:
            if not work.cancelling():
                on_text(chunk)
                if len(self._raw) % 8 == 0 and _runs_away("".join(self._raw)):
                    work.cancel()

        work = asyncio.ensure_future(self._generate(prompt, run, watch))
        try:
            return await work
        except asyncio.CancelledError:
            if caller and caller.cancelling():
                raise
            return Outcome(len(self._raw) - start, cut=True)

    def _say(self, text: str) -> None:
        self._text.append(text)
        self._listener.text(text)

    def _think(self, text: str) -> None:
        self._thought.append(text)
        self._listener.thought(text)
