"""Times a reply as its reader sees it arrive."""

from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self._start = perf_counter()
        self._first = self._last = self._start
        self.chunks = 0

    def tick(self) -> None:
        self._last = perf_counter()
        if not self.chunks:
            self._first = self._last
        self.chunks += 1

    @property
    def first_token(self) -> float:
        return self._first - self._start

    def speed(self, tokens: int) -> float:
        seconds = self._last - self._first
        return (tokens - 1) / seconds if tokens > 1 and self.chunks > 1 and seconds else 0.0
