"""The runtime of a local session, on wllama.

It outlives its worker: after a crash the next call loads the model again, on the CPU if the GPU
was to blame, and sessions go on because they hold their own history.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping

from tertulia.browser import ffi
from tertulia.browser.ffi import Js
from tertulia.engines.slots import Slot, Slots
from tertulia.engines.tuning import CONVERSATIONS
from tertulia.engines.worker import Worker
from tertulia.session import reasoning
from tertulia.session.errors import InvalidStateError, OperationError
from tertulia.session.protocol import ignore
from tertulia.session.runtime import Outcome, Prompt

_LONG_READ = 200
"""Unread characters from which progress is asked for. Each report delays the first token."""
_CHARACTERS_PER_TOKEN = 3
_REFUSED_SIZE = re.compile(r"\((\d+) tokens\)")


class WllamaRuntime:
    def __init__(
        self, worker: Worker, restart: Callable[[Worker], Awaitable[Worker]], separator: str
    ) -> None:
        """`separator` is a control token: text on its two sides is tokenised apart."""
        self._restart: Callable[[Worker], Awaitable[Worker]] | None = restart
        self._restarting = asyncio.Lock()
        self._padding = separator + "\n1" * worker.tuning.pool
        self._padding_tokens: int | None = None
        self.marker = worker.marker
        self._adopt(worker)

    async def count(self, prompt: Prompt) -> int:
        """wllama has no tokenizer call, but it refuses an over-long prompt by its exact size."""
        if self._padding_tokens is None:
            self._padding_tokens = await self._refused_size(Prompt(""))
        return await self._refused_size(prompt) - self._padding_tokens

    async def generate(
        self,
        prompt: Prompt,
        options: Mapping[str, object],
        on_text: Callable[[str], object],
        on_reading: Callable[[int, int], object],
    ) -> Outcome:
        await self._revive()
        slot = self._slots.choose(prompt.text)
        options = {**options, "preserved_tokens": [reasoning.OPEN, reasoning.CLOSE]}
        return await self._run(slot, prompt, options, on_text, on_reading)

    async def prefill(self, prompt: Prompt, *, spare: bool = False) -> None:
        if not self.worker.alive or not prompt.text:
            return
        slot = self._slots.choose(prompt.text, spare=spare)
        if not slot.holds(prompt.text):
            # The one token that llama.cpp insists on writing is not put into the cache.
            await self._run(slot, prompt, {"max_tokens": 1, "temperature": 0}, None, ignore)

    def close(self) -> None:
        self._restart = None
        self.worker.end()

    def _adopt(self, worker: Worker) -> None:
        self.worker = worker
        self._slots = Slots(CONVERSATIONS, worker.tuning.pool)

    async def _revive(self) -> None:
        async with self._restarting:
            if not self.worker.alive and self._restart:
                self._adopt(await self._restart(self.worker))
        if not self._restart:
            self.worker.end()
            raise InvalidStateError("engine.closed")

    async def _request(
        self, prompt: Prompt, options: Mapping[str, object], on_chunk: Callable[[Js], object]
    ) -> None:
        # A restarted worker has a marker of its own.
        text = prompt.text.replace(self.marker, self.worker.marker) if prompt.media else prompt.text
        try:
            await self.worker.request(Prompt(text, prompt.media), options, on_chunk)
        except OperationError as error:
            if self._restart:
                raise
            raise InvalidStateError("engine.closed") from error

    async def _refused_size(self, prompt: Prompt) -> int:
        await self._revive()
        options = {"id_slot": CONVERSATIONS, "max_tokens": 1}
        try:
            await self._request(prompt.then(self._padding), options, ignore)
        except ValueError as refusal:
            if size := _REFUSED_SIZE.search(str(refusal)):
                return int(size[1])
            raise OperationError("engine.refused", detail=str(refusal)) from refusal
        raise AssertionError("the padding is longer than the cache")

    async def _run(
        self,
        slot: Slot,
        prompt: Prompt,
        options: Mapping[str, object],
        on_text: Callable[[str], object] | None,
        on_reading: Callable[[int, int], object],
    ) -> Outcome:
        known = slot.tokens * slot.shared(prompt.text) // max(1, len(slot.text))
        slot.begin(prompt.text)
        unread = len(prompt.text) - slot.sure
        slot.tokens = known + unread // _CHARACTERS_PER_TOKEN
        written: list[str] = []
        outcome, read, cut = Outcome(0, cut=False), 0, False

        def on_chunk(chunk: Js) -> None:
            nonlocal outcome, read, cut
            if choices := chunk.choices:
                choice = choices[0]
                text = getattr(choice.delta, "content", "") if prompt.media else choice.text
                if on_text and ffi.present(text):
                    written.append(text)
                    on_text(text)
                    return
                cut = choice.finish_reason == "length"
            if progress := getattr(chunk, "prompt_progress", None):
                slot.tokens = progress.total
                slot.sure = len(prompt.text) * progress.processed // (progress.total + 1)
                on_reading(progress.processed - progress.cache, progress.total - progress.cache)
            if usage := getattr(chunk, "usage", None):
                outcome, read = Outcome(usage.completion_tokens, cut), usage.prompt_tokens

        try:
            await self._clear(self._slots.crowding(slot, slot.tokens + self.worker.tuning.batch))
            placed = {"id_slot": slot.number, "return_progress": unread > _LONG_READ}
            await self._request(prompt, {**options, **placed}, on_chunk)
        except ValueError as refusal:
            raise OperationError("engine.refused", detail=str(refusal)) from refusal
        finally:
            if read or written:
                tokens = (read or slot.tokens) + len(written)
                slot.finish(prompt.text + "".join(written), tokens)
        return outcome

    async def _clear(self, slots: list[Slot]) -> None:
        for slot in slots:
            slot.finish("", 0)
            await self._request(Prompt("."), {"id_slot": slot.number, "max_tokens": 1}, ignore)
