"""A per-user cache of what is slow to fetch or to make.

An entry is named by a hash of its inputs, appears whole or not at all, and never changes. Builds
that run at once may both make an entry; the first to finish wins. Deleting the cache is safe.
"""

import contextlib
import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

UNUSED_SECONDS = 14 * 24 * 3600


def folder() -> Path:
    if chosen := os.environ.get("TERTULIA_CACHE"):
        return Path(chosen).resolve()
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "tertulia"


def digest(parts: Iterable[str | bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:12]


def cached(
    name: str, inputs: Iterable[str | bytes], step: str, make: Callable[[Path], object]
) -> Path:
    """The folder that `make` fills from `inputs`. `step` is announced if it has to run."""
    entry = folder() / name / digest(inputs)
    if not entry.exists():
        print(f"{step} ...", file=sys.stderr, flush=True)
        entry.parent.mkdir(parents=True, exist_ok=True)
        _drop_unused(entry.parent)
        with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            make(draft)
            try:
                draft.rename(entry)
            except OSError:
                if not entry.exists():
                    raise
    os.utime(entry)
    return entry


def _drop_unused(entries: Path) -> None:
    for entry in entries.iterdir():
        with contextlib.suppress(FileNotFoundError):  # another build got there first
            if entry.stat().st_mtime < time.time() - UNUSED_SECONDS:
                shutil.rmtree(entry.rename(entry.with_suffix(".old")), ignore_errors=True)
