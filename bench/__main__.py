"""Runs the benchmarks in Chromium and prints a table. docs/performance.md explains them."""

import argparse
import json
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench import (
    archive,
    chores,
    onnx_peer,
    page,
    recall,
    room,
    room_endurance,
    settings,
    throughput,
    waits,
)
from bench.rows import Row, table
from bench.stage import GPU_ON_LINUX, Site, Stage
from tertulia.site.build import build

MEASURES: dict[str, Callable[[Stage], Iterator[Row]]] = {
    "start": page.start,
    "long-paste": throughput.long_paste,
    "typed": waits.typed,
    "short-paste": throughput.short_paste,
    "stop": waits.stop,
    "overflow": waits.overflow,
    "interfaces": throughput.interfaces,
    "recall": recall.measure,
    "read-ahead": waits.read_ahead,
    "drawing": page.drawing,
    "chores": chores.measure,
    "archive": archive.measure,
    "room": room.measure,
    "room-endurance": room_endurance.measure,
    "settings": settings.measure,
}
_ON_REQUEST = ("settings",)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    add = parser.add_argument
    usual = [name for name in MEASURES if name not in _ON_REQUEST]
    names = f"some of {', '.join(MEASURES)}; the last runs only if it is named"
    add("--only", nargs="+", choices=MEASURES, default=usual, metavar="NAME", help=names)
    add("--rounds", type=_positive, default=3, metavar="N", help="of each measure (3)")
    add("--turns", type=_positive, default=200, metavar="N", help="of each talk in the room (200)")
    add("--json", type=Path, metavar="FILE", help="write every sample there, after each measure")
    add("--quick", action="store_true", help="tiny sizes, which only show that a measure runs")
    add("--site", type=Path, metavar="DIR", help="measure this build, instead of making one")
    add("--linux-gpu", action="store_true", help="give Chromium the flags for WebGPU on Linux")
    add("--transformers", action="store_true", help="set up peer (d), once; it needs PyTorch")
    return parser.parse_args()


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _run(stage: Stage, names: list[str], json_file: Path | None) -> int:
    """A measure that fails is reported, and the others go on."""
    rows: list[Row] = []
    failed = []
    for name in names:
        began = time.monotonic()
        try:
            for row in MEASURES[name](stage):
                rows.append(row)
                print(table([row]).splitlines()[-1], file=sys.stderr)
        except Exception:
            traceback.print_exc()
            failed.append(name)
            stage.close()
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        if json_file:
            found = [asdict(row) | {"verdicts": row.verdicts()} for row in rows]
            json_file.write_text(json.dumps({"rows": found, "failed": failed}, indent=1), "utf-8")
    stage.close()
    print(table(rows))
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


def main() -> int:
    arguments = _arguments()
    if arguments.transformers:
        onnx_peer.folder()
    elif not onnx_peer.is_set_up():
        print("Peer (d) is left out. --transformers sets it up.", file=sys.stderr)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        site = arguments.site or Path(scratch, "site")
        if not arguments.site:
            build(site)
        with sync_playwright() as playwright, (server := Site(site)).running():
            sizes = arguments.rounds, arguments.turns, arguments.quick
            flags = GPU_ON_LINUX if arguments.linux_gpu else ()
            stage = Stage(playwright.chromium, server, Path(scratch), *sizes, flags)
            return _run(stage, arguments.only, arguments.json)


sys.exit(main())
