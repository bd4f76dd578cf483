"""Mark dirty now, draw once in the next frame."""

from collections.abc import Callable

from tertulia import tasks
from tertulia.browser import ffi
from tertulia.browser.ffi import js

_dirty: dict[Callable[[], object], None] = {}


def request(draw: Callable[[], object]) -> None:
    """Call `draw` before the next paint, once however often it is asked for."""
    if not _dirty:
        js.requestAnimationFrame(_on_frame)
    _dirty[draw] = None


def _draw_all(_time: float) -> None:
    due = list(_dirty)
    _dirty.clear()
    for draw in due:
        try:
            draw()
        except Exception as error:
            tasks.failed.emit(error)


_on_frame = ffi.lasting(_draw_all)
