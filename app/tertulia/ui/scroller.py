"""A transcript of any length. Only a window of it is in the document, and moves as one scrolls.

It follows new text, unless the reader has scrolled up.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from tertulia.browser import ffi, frames
from tertulia.browser.dom import Event, el, update
from tertulia.browser.ffi import Js, js
from tertulia.i18n import t
from tertulia.ui import kit

T = TypeVar("T")

STEP = 20
MOST = 3 * STEP
"""Items in the document at once."""
_NEAR, _AT_END = 600, 24  # pixels


class Scroller(Generic[T]):
    def __init__(
        self, label: str, render: Callable[[T], Js], key: Callable[[T], Hashable] = id
    ) -> None:
        """`render` makes an item's element, which is kept as long as its `key` is in the window."""
        self._render, self._key = render, key
        self._items: Sequence[T] = ()
        self._nodes: dict[Hashable, Js] = {}
        self.visible: list[T] = []
        self._start = self._end = 0
        self._following = True
        self._top = 0.0
        self._size = (0, 0)
        # Not live: a screen reader would hear every token. Views announce whole messages.
        self.log: Js = el("div.log", role="log", aria_label=label, aria_live="off")
        self.viewport: Js = el("div.scroller-viewport", self.log, tabindex=0)
        update(self.viewport, role="group", aria_label=label, on_scroll=self._scrolled)
        self._jump = kit.icon_button(t("shell.to_end"), self._on_jump, "arrow-down", hidden=True)
        self.root: Js = el("div.scroller", self.viewport, self._jump)
        observer = js.ResizeObserver.new(ffi.lasting(lambda *_: self._stick()))
        observer.observe(self.log)
        observer.observe(self.viewport)

    def show(self, items: Sequence[T]) -> None:
        """Draw these items. Call it again whenever the sequence has changed."""
        self._items = items
        count = len(items)
        if self._following or self._start >= count:
            kept = self._start if self._start < count <= self._start + MOST else count - STEP
            self._top = 0.0  # what leaves the window moves the position
            self._place(max(0, min(kept, count - STEP)), count)
        else:
            self._place(self._start, min(count, self._start + MOST))

    def node(self, item: T) -> Js | None:
        return self._nodes.get(self._key(item))

    def redraw(self, item: T) -> None:
        if (old := self.node(item)) is not None:
            self._nodes[self._key(item)] = new = self._render(item)
            old.replaceWith(new)

    def reset(self, items: Sequence[T]) -> None:
        """Draw everything anew, from the end."""
        self._place(0, 0)
        self._items = items
        self.follow()

    def follow(self) -> None:
        self._set_following(True)
        self.show(self._items)
        frames.request(self._stick)

    def reveal(self, index: int) -> None:
        """Stop following, and bring an item into view."""
        self._set_following(False)
        self._place(max(0, index - STEP), min(len(self._items), index + STEP))
        self._nodes[self._key(self._items[index])].scrollIntoView()
        self._top = self.viewport.scrollTop
        self._set_following(self._below() <= _AT_END and self._end == len(self._items))

    def _place(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self.visible = [self._items[index] for index in range(start, end)]
        wanted = {self._key(item): item for item in self.visible}
        for key in self._nodes.keys() - wanted.keys():
            self._nodes.pop(key).remove()
        previous = None
        for key, item in wanted.items():
            if key not in self._nodes:
                self._nodes[key] = node = self._render(item)
                self.log.prepend(node) if previous is None else previous.after(node)
            previous = self._nodes[key]

    def _slide(self, start: int, end: int) -> None:
        """Move the window, keeping still what the reader sees."""
        anchor = self.node(self._items[max(start, self._start)])
        before = anchor.offsetTop if anchor else 0
        top = self.viewport.scrollTop
        self._place(start, end)
        self.viewport.scrollTop = top + (anchor.offsetTop - before if anchor else 0)
        self._top = self.viewport.scrollTop

    def _stick(self) -> None:
        if self._following and self._end and self.viewport.isConnected:
            if self._scrolled_up():  # its scroll event is still on the way
                self._set_following(False)
                return
            self.viewport.scrollTop = self.viewport.scrollHeight
            self._top = self.viewport.scrollTop
            if self._start and self._top < _NEAR and self._end - self._start < MOST:
                self._place(max(0, self._start - STEP), self._end)

    def _below(self) -> float:
        box = self.viewport
        return float(box.scrollHeight - box.scrollTop - box.clientHeight)

    def _scrolled_up(self) -> bool:
        box, size = self.viewport, self._size
        self._size = box.clientWidth, box.clientHeight  # a resize moves the position too
        return bool(
            size == self._size and box.scrollTop < self._top - 1 and self._below() > _AT_END
        )

    def _scrolled(self, _event: Event) -> None:
        count, below = len(self._items), self._below()
        if self._scrolled_up():
            self._set_following(False)
        elif below <= _AT_END and self._end == count:
            self._set_following(True)
        self._top = self.viewport.scrollTop
        if self._following:
            return
        if self._top < _NEAR and self._start > 0:
            start = max(0, self._start - STEP)
            self._slide(start, min(self._end, start + MOST))
        elif below < _NEAR and self._end < count:
            end = min(count, self._end + STEP)
            self._slide(max(self._start, end - MOST), end)

    def _set_following(self, following: bool) -> None:
        self._following = following
        self._jump.hidden = following
        if following:
            self._top = 0.0

    def _on_jump(self, _event: Event) -> None:
        self.follow()
        self.viewport.focus()
