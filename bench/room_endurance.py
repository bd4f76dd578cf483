"""Ten thousand turns of a scripted model: the last thousand should cost what the first did."""

from collections.abc import Iterator

from tests.browser.endless_room import EndlessRoom

from bench.rows import OURS, Row, Target
from bench.stage import Stage

_EARLY = "first thousand"
_FLAT = 0.8  # at least this good, against the first thousand
_NAMES = {
    "turn_ms": ("time", "ms a turn"),
    "python_megabytes": ("Python's heap", "MB"),
    "python_objects": ("Python's objects", "count"),
    "js_megabytes": ("JavaScript's heap", "MB"),
    "proxies": ("proxies", "count"),
    "dom_nodes": ("DOM nodes", "count"),
}


def measure(stage: Stage) -> Iterator[Row]:
    tab, turns = stage.tertulia(scripted={}), stage.size(1000)
    try:
        tab.py("from tertulia import main; main.shell.go('room')")
        room = EndlessRoom(tab)
        early, *_, late = (room.talk(turns) for _ in range(10))
    finally:
        tab.close()
    for key, (name, unit) in _NAMES.items():
        samples = {OURS: [late[key]], _EARLY: [early[key]]}
        yield Row(
            f"Room after {10 * turns:,} turns: {name}", unit, samples, [Target(_EARLY, _FLAT)]
        )
