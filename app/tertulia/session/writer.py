"""Writes one reply, which may take several runs of the model.

A reply that reaches the end of the window goes on after older turns are dropped; with none left to
drop it ends, and says so. A constrained reply that runs long is brought to a valid close.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from tertulia.session import reasoning
from tertulia.session.model import LocalModel
from tertulia.session.protocol import Finish, Listener, Reply
from tertulia.session.runtime import Prompt
from tertulia.session.stopwatch import Stopwatch

if TYPE_CHECKING:
    from tertulia.session.constraints import Compiled

CLOSE_AFTER = 1024
"""Tokens after which a constrained reply is closed as soon as its constraint allows."""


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

        tokens, close_at = 0, min(CLOSE_AFTER, most // 2)
        finish: Finish = "window"
        while (end := room(tokens + 1)) > tokens:
            written, run = "".join(self._raw), dict(options)
            if self._constraint:
                closing = tokens >= close_at
                run["grammar"] = self._constraint.grammar(self._prefix + written, closing=closing)
                end = end if closing else min(end, close_at)
            run["max_tokens"] = min(end, max_tokens or end) - tokens
            prompt = opening() if tokens else prompt
            outcome = await self._model.runtime.generate(
                prompt.then(begun + written), run, on_text, self._listener.reading
            )
            tokens += outcome.tokens
            if not outcome.cut or tokens == max_tokens:
                finish = "length" if outcome.cut else "stop"
                break
        splitter.close()
        watch = self._stopwatch
        text, thought = "".join(self._text), "".join(self._thought).strip()
        return Reply(text, thought, finish, tokens, watch.first_token, watch.speed(tokens))

    def _say(self, text: str) -> None:
        self._text.append(text)
        self._listener.text(text)

    def _think(self, text: str) -> None:
        self._thought.append(text)
        self._listener.thought(text)
