"""Downloading, loading, counting and compiling, at the usual size and at ten times that."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from bench import texts
from bench.rows import Row
from bench.shapes import cached_model
from bench.stage import Stage
from bench.tabs import Tertulia

_FACTORS = {"usual": 1, "ten times": 10}
_IMPORTS = """
import json, time
from tertulia import main
from tertulia.session.constraints import compile_constraint, parse
from tertulia.session.runtime import Prompt
"""
_SCHEMA = """
fields = [{"type": "string", "maxLength": 40}, {"type": "integer", "minimum": 0, "maximum": 999}]
properties = {f"field_{seed}_{n}": fields[n % 2] for n in range(size)}
schema = json.dumps({"type": "object", "properties": properties, "required": list(properties)})
"""


def measure(stage: Stage) -> Iterator[Row]:
    with stage.launch(Tertulia) as tab:
        tab.visit(stage.url)
        tab.py(_IMPORTS, prose=" ".join(texts.ENGLISH[:4]))
        yield from _models(stage, tab)
        tab.load(4096)

        def chore(name: str, usual: int, prepare: str, work: str) -> Row:
            row = Row(name.format(stage.size(usual)), "ms")
            for number, label, factor in stage.in_turn(_FACTORS):
                tab.py(prepare, size=stage.size(usual) * factor, seed=number)
                row.add(label, _timed(tab, work))
            return row

        yield chore(
            "Counting the tokens of a paste, usually {:,} characters",
            15_000,
            "text = (prose * size)[:size]",
            "await main.app.host.engine.model.runtime.count(Prompt(text))",
        )
        yield chore(
            "Compiling a schema, usually of {} fields",
            10,
            _SCHEMA,
            "compile_constraint(parse(schema)).grammar('')",
        )


def _models(stage: Stage, tab: Tertulia) -> Iterator[Row]:
    """The large model has one round, as it takes a while."""
    large = cached_model("tiny" if stage.quick else "ten-starters")
    sizes = f"{stage.site['starter']['bytes'] / 1e6:.0f} and {large.stat().st_size / 1e6:,.0f} MB"
    fetch, load = Row(f"Download and hash from loopback, {sizes}", "s"), Row("Loading them", "s")
    for _ in range(stage.rounds):
        tab.py("main.app.host.unload(); await main.app.shelf.delete('starter')")
        fetch.add("usual", _seconds(partial(tab.py, "await main.app.shelf.fetch('starter')")))
        load.add("usual", _seconds(partial(tab.load, 4096)))
    fetch.add("ten times", _seconds(partial(tab.add_model, large, stage.publish(large))))
    load.add("ten times", _seconds(partial(tab.load, 4096, large.stem)))
    yield from (fetch, load)


def _timed(tab: Tertulia, work: str) -> float:
    tab.settle()
    return 1000 * float(tab.py(f"began = time.perf_counter(); {work}; time.perf_counter() - began"))


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
