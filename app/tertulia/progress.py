"""How far a long step has come, and how long it will still take."""

from collections import deque
from time import perf_counter
from typing import Literal

Phase = Literal["downloading", "loading", "reading"]

_MEMORY = 8.0  # seconds of the recent past that the estimate rests on
_SETTLING = 0.5


class Progress:
    def __init__(self, phase: Phase, subject: str = "") -> None:
        self.phase = phase
        self.subject = subject
        self.fraction = 0.0
        self._samples: deque[tuple[float, float]] = deque()

    def advance(self, fraction: float) -> None:
        now, self.fraction = perf_counter(), fraction
        self._samples.append((now, fraction))
        while len(self._samples) > 2 and now - self._samples[1][0] > _MEMORY:
            self._samples.popleft()

    @property
    def seconds_left(self) -> float | None:
        if not self._samples:
            return None
        (then, before), (now, done) = self._samples[0], self._samples[-1]
        if now - then < _SETTLING or done <= before:
            return None
        return (1 - done) * (now - then) / (done - before)
