"""How a model is stored: `ID.json`, and beside it `ID.N.gguf` for each of its files.

A record gains its header only once every file is whole and verified, so a record without one is an
unfinished download. A record of a later version is never read, changed or removed.
"""

import json
from dataclasses import asdict, dataclass

from tertulia.errors import Problem
from tertulia.models.catalog import File, Model
from tertulia.models.gguf import Header

VERSION = 1
SUFFIX = ".json"


@dataclass(frozen=True)
class Record:
    model: Model
    header: Header | None = None


def file_names(model: Model) -> list[str]:
    return [f"{model.id}.{index}.gguf" for index in range(len(model.files))]


def encode(record: Record) -> str:
    return json.dumps({"version": VERSION, **asdict(record)})


def decode(text: str) -> Record | None:
    """None for a record that was not written to its end."""
    try:
        data = json.loads(text)
    except ValueError:
        return None
    if data["version"] > VERSION:
        raise Problem("models.newer")
    model, header = data["model"], data["header"]
    model["files"] = tuple(File(**file) for file in model["files"])
    model["languages"] = tuple(model["languages"])
    if header is None:
        return Record(Model(**model))
    header["control_tokens"] = tuple(header["control_tokens"])
    return Record(Model(**model), Header(**header))
