"""What a session remembers, and what it forgets when it is full.

Pinned messages (the initial prompts and the system prompt) are never dropped. The others go oldest
first, a whole turn at a time. After any drop the model has to read the rest again, so a drop frees
half of the window at once, though it spares the latest turn if it can. Where that half ends does
not depend on later turns, which lets the rest be read ahead of need.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from tertulia.session.errors import QuotaExceededError
from tertulia.session.messages import Message

NEARLY_FULL = 0.6
"""The share of the window beyond which reading ahead of a drop is worth the work."""


@dataclass(frozen=True)
class Counted:
    message: Message
    tokens: int


def total(counted: Iterable[Counted]) -> int:
    return sum(item.tokens for item in counted)


class Window:
    def __init__(self, size: int, pinned: Iterable[Counted] = ()) -> None:
        self.size = size
        self._pinned = list(pinned)
        self._history: list[Counted] = []
        self.usage = total(self._pinned)
        if self.usage > size:
            raise QuotaExceededError(self.usage, size)

    @property
    def capacity(self) -> int:
        """The room there is with every turn dropped."""
        return self.size - total(self._pinned)

    def messages(self, start: int = 0) -> list[Message]:
        return [item.message for item in (*self._pinned, *self._history[start:])]

    def add(self, counted: Iterable[Counted]) -> None:
        for item in counted:
            (self._pinned if item.message.role == "system" else self._history).append(item)
            self.usage += item.tokens

    def copy(self) -> "Window":
        twin = Window(self.size, self._pinned)
        twin.add(self._history)
        return twin

    def cut_for(self, need: int) -> int:
        """How many messages must go before `need` more tokens fit; all of them if none would."""
        excess = self.usage + need - self.size
        return self._cut(excess) if excess > 0 else 0

    def next_cut(self) -> int:
        """The cut that the coming overflow will make, once it is near and known; otherwise 0."""
        if total(self._history) < NEARLY_FULL * self.capacity:
            return 0
        cut = self._cut(1)
        return cut if 2 * total(self._history[:cut]) >= self.capacity else 0

    def make_room(self, need: int) -> bool:
        """Drop turns to fit `need` more tokens. Says whether any went."""
        cut = self.cut_for(need)
        self.usage -= total(self._history[:cut])
        del self._history[:cut]
        return cut > 0

    def _cut(self, excess: int) -> int:
        turns = [i for i, item in enumerate(self._history) if item.message.role == "user"]
        half, freed, done = self.capacity / 2, 0, 0
        for start in turns:
            freed += total(self._history[done:start])
            done = start
            if freed >= excess and (freed >= half or start == turns[-1]):
                return start
        return len(self._history)
