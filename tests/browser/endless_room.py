"""A room that talks as fast as it can over the scripted model, and what it holds on to."""

from dataclasses import dataclass
from typing import Any

# Replies have nothing in common, and the script keeps no record, which would grow.
CHATTER = """() => {
    let state = 1;
    const letter = () => "bdfgklmnprstaeiou"[(state = (state * 48271) % 2147483647) % 17];
    const word = () => Array.from({ length: 6 }, letter).join("");
    const forget = { push: () => 1 };
    const replies = { shift: () => [`${Array.from({ length: 9 }, word).join(" ")}."`] };
    Object.assign(window.scripted, { replies, prompts: forget, sessions: forget });
}"""

TALK = """
    import asyncio, time
    from tertulia import main
    moderator = main.shell.view("room").moderator
    room, said, done = moderator.room, [], asyncio.Event()
    def count(_index, line):
        if line.kind == "persona":
            said.append(None)
        if len(said) >= turns:
            done.set()
    room.update(pace="fastest")
    room.line_added.connect(count)
    began = time.perf_counter()
    moderator.start()
    while moderator.running and not done.is_set():
        await asyncio.sleep(0.05)
    moderator.pause()
    room.line_added.disconnect(count)
    assert done.is_set(), "The room stopped by itself."
    1000 * (time.perf_counter() - began) / len(said)
"""

WEIGH = """
    import asyncio, gc, pyodide_js
    await asyncio.sleep(1.5)  # the last frame is drawn, and the last lines are saved
    gc.collect()
    runtime = pyodide_js._module
    runtime.enable_pyproxy_allocation_tracing()
    {
        "python_objects": len(gc.get_objects()),
        "python_megabytes": runtime.HEAP8.length / 1e6,
        # What JavaScript holds of Python, and what Python holds of JavaScript.
        "proxies": runtime.pyproxy_alloc_map.size + runtime._hiwire_num_refs(),
    }
"""


@dataclass
class EndlessRoom:
    tab: Any
    """Has a `page` that shows the room over the scripted model, and `py`."""

    def __post_init__(self) -> None:
        self.tab.page.evaluate(CHATTER)
        self._devtools = self.tab.page.context.new_cdp_session(self.tab.page)
        self.tab.py(WEIGH)  # proxies are counted from now on

    def talk(self, turns: int) -> dict[str, float]:
        """Milliseconds a turn, and what is held afterwards."""
        took = self.tab.py(TALK, turns=turns)
        held = self.tab.py(WEIGH)
        self._devtools.send("HeapProfiler.collectGarbage")
        return {
            "turn_ms": took,
            **held,
            "js_megabytes": self._devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
            "dom_nodes": self._devtools.send("Memory.getDOMCounters")["nodes"],
        }
