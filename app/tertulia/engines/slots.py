"""Which of llama.cpp's cache slots a prompt goes to.

A slot holds one conversation's tokens, and all slots share one pool. A prompt takes the slot that
has most of it already, unless that would throw away far more than it saves; otherwise the one
longest unused. This only decides speed: llama.cpp itself compares the tokens.
"""

from dataclasses import dataclass

_TURN_OPENING = 64
"""Characters that a spare prompt may overwrite: the loose end of an earlier read."""


@dataclass(eq=False)
class Slot:
    number: int
    text: str = ""
    """What the slot holds, or will hold when its request is through."""
    sure: int = 0
    """How much of `text` it is known to hold."""
    tokens: int = 0

    def shared(self, text: str) -> int:
        low, high = 0, min(len(text), len(self.text))
        while low < high:
            middle = (low + high + 1) // 2
            if text.startswith(self.text[low:middle], low):
                low = middle
            else:
                high = middle - 1
        return low

    def holds(self, text: str) -> bool:
        return len(text) <= self.sure and self.text.startswith(text)

    def begin(self, text: str) -> None:
        self.sure = min(self.sure, self.shared(text))
        self.text = text

    def finish(self, text: str, tokens: int) -> None:
        self.text, self.sure, self.tokens = text, len(text), tokens


class Slots:
    def __init__(self, count: int, pool: int) -> None:
        self._slots = [Slot(number) for number in range(count)]  # longest unused first
        self._pool = pool

    def choose(self, text: str, *, spare: bool = False) -> Slot:
        chosen, best = self._slots[0], (0, 0)
        for slot in self._slots:
            saved = slot.shared(text)
            lost = len(slot.text) - saved
            worth_it = lost <= (_TURN_OPENING if spare else 2 * saved) or saved == len(text)
            if saved and worth_it and (saved, -lost) > best:
                chosen, best = slot, (saved, -lost)
        self._slots.remove(chosen)
        self._slots.append(chosen)
        return chosen

    def crowding(self, chosen: Slot, tokens: int) -> list[Slot]:
        """The slots to empty, so that `chosen` can hold this many tokens.

        Left to itself, llama.cpp would empty the lowest slot, however much it is still needed.
        """
        others = [slot for slot in self._slots if slot is not chosen and slot.tokens]
        excess = tokens + sum(slot.tokens for slot in others) - self._pool
        crowding = []
        for slot in others:
            if excess > 0:
                crowding.append(slot)
                excess -= slot.tokens
        return crowding
