"""Parts a thinking model's stream into reasoning and answer, however it is chunked.

Only a `<think>` at the very start opens reasoning; later on it is ordinary text.
"""

from collections.abc import Callable

OPEN, CLOSE = "<think>", "</think>"


def is_open(prompt: str) -> bool:
    """Whether the template has already opened the reasoning."""
    return prompt.rstrip().endswith(OPEN)


class Splitter:
    def __init__(
        self,
        on_text: Callable[[str], object],
        on_thought: Callable[[str], object],
        *,
        opened: bool = False,
    ) -> None:
        self._on_text, self._on_thought = on_text, on_thought
        self._held = ""
        self._state = self._thinking if opened else self._starting

    def feed(self, chunk: str) -> None:
        held, self._held = self._held, ""
        self._state(held + chunk)

    def close(self) -> None:
        held, self._held = self._held, ""
        if held:
            (self._on_thought if self._state == self._thinking else self._on_text)(held)

    def _starting(self, text: str) -> None:
        start = text.lstrip()
        if start.startswith(OPEN):
            self._state = self._thinking
            self._thinking(start.removeprefix(OPEN))
        elif OPEN.startswith(start):
            self._held = text
        else:
            self._state = self._answering
            self._answering(text)

    def _thinking(self, text: str) -> None:
        thought, closed, rest = text.partition(CLOSE)
        if not closed and (start := text.rfind("<")) >= 0 and CLOSE.startswith(text[start:]):
            thought, self._held = text[:start], text[start:]
        if thought:
            self._on_thought(thought)
        if closed:
            self._state = self._resuming
            self._resuming(rest)

    def _resuming(self, text: str) -> None:
        if text := text.lstrip():
            self._state = self._answering
            self._answering(text)

    def _answering(self, text: str) -> None:
        self._on_text(text)
