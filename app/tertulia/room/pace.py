"""How fast a line appears, and how long it is left to be read."""

from dataclasses import dataclass

from tertulia.room.text import weight


@dataclass(frozen=True)
class Pace:
    typing: float
    """Letters a second."""
    breath: float = 0.0
    """Seconds after every line."""
    reading: float = 0.0
    """Further seconds for each letter."""

    def pause(self, text: str) -> float:
        return self.breath + self.reading * weight(text)


PACES = {
    "leisurely": Pace(25, 3.0, 0.05),
    "natural": Pace(40, 1.6, 0.025),
    "brisk": Pace(60, 0.6, 0.008),
    "fastest": Pace(60),
}
"""Without a pause, a line is also completed at once when the next one is ready."""
