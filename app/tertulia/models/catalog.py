"""The models on offer: the starter, those of `catalog.toml`, and those that a fork adds.

Every file on offer is pinned by its size and its SHA-256.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

HUB = "https://huggingface.co"
STARTER, NATIVE = "starter", "native"
NATIVE_LANGUAGES = ("en", "es", "ja", "de", "fr")

_Forms = Mapping[str, type | str]
"""For each key of a table, its value's type or the pattern of its text."""
_FILE: dict[str, type | str] = {"file": r".+\.gguf", "bytes": int, "sha256": "[0-9a-f]{64}"}
_REQUIRED = {
    "id": "[a-z0-9][a-z0-9.-]*",
    "name": ".+",
    "repo": r"[\w.-]+/[\w.-]+",
    "revision": r"[\w.-]+",
    "licence": ".+",
}
_OPTIONAL = {"languages": list, "thinks": bool, "sampling": dict, "projector": dict}


@dataclass(frozen=True)
class File:
    url: str
    """Empty for a file that came from the person's disk."""
    bytes: int
    sha256: str = ""
    """Empty where the source states none."""
    validator: str = ""
    """The server's ETag or date, which tells whether a file without a hash has changed."""


@dataclass(frozen=True)
class Model:
    id: str
    name: str
    files: tuple[File, ...]
    """The weights, in order if they are split, and then the projector."""
    licence: str = ""
    languages: tuple[str, ...] = ()
    sampling: Mapping[str, float] = field(default_factory=dict, hash=False)
    thinks: bool = False
    sees: bool = False
    page: str = ""
    """Where the publisher describes the model and its licence."""
    own: bool = False
    """Whether the person brought it."""

    @property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    @property
    def limits_revenue(self) -> bool:
        """Whether the licence allows commercial use only below a yearly revenue."""
        return self.licence.lower().startswith("lfm")


def hub_url(repo: str, revision: str, path: str) -> str:
    return f"{HUB}/{repo}/resolve/{revision}/{quote(path)}"


def listing_url(repo: str, revision: str) -> str:
    return f"{HUB}/api/models/{repo}/revision/{quote(revision, safe='')}?blobs=true"


def listed_files(repo: str, listing: Mapping[str, Any]) -> dict[str, File]:
    """The large files in the answer from `listing_url`, by path, pinned to the listed commit."""
    return {
        item["rfilename"]: File(
            hub_url(repo, listing["sha"], item["rfilename"]),
            item["lfs"]["size"],
            item["lfs"]["sha256"],
        )
        for item in listing.get("siblings", ())
        if item.get("lfs")
    }


def entries(config: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The `[[model]]` tables of the config file and the catalog. The config's come first."""
    catalog = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))
    added = config.get("model", [])
    replaced = {entry["id"] for entry in added}
    return [*added, *(entry for entry in catalog["model"] if entry["id"] not in replaced)]


def offered(root: str, starter: Mapping[str, Any] | None, config: Mapping[str, Any]) -> list[Model]:
    """What the site at `root` offers. `starter` describes its starter's file, if it has one."""
    models = [_model(entry) for entry in entries(config)]
    return [_starter(root, starter), *models] if starter else models


def check(config: Mapping[str, Any]) -> None:
    """Raise a `ValueError` that names the first mistake in what a config file says of models."""
    added = config.get("model", [])
    if not isinstance(added, list) or not all(isinstance(entry, dict) for entry in added):
        raise ValueError("each model must be a [[model]] table")
    ids = [STARTER, NATIVE]
    for number, entry in enumerate(added, 1):
        _check_table(f"model {number}", entry, {**_REQUIRED, **_FILE}, _OPTIONAL)
        if "projector" in entry:
            _check_table(f"the projector of model {number}", entry["projector"], _FILE, {})
        if entry["id"] in ids:
            raise ValueError(f"model {number}: the id {entry['id']!r} is taken")
        ids.append(entry["id"])
    known = [STARTER, NATIVE, *(entry["id"] for entry in entries(config))]
    if config.get("default_model", STARTER) not in known:
        raise ValueError(f"default_model must be one of {', '.join(known)}")


def _check_table(where: str, table: Mapping[str, Any], required: _Forms, optional: _Forms) -> None:
    forms = {**required, **optional}
    for key in {**required, **table}:
        if key not in forms:
            raise ValueError(f"{where}: {key} is not one of {', '.join(forms)}")
        form, value = forms[key], table.get(key)
        if isinstance(form, type) and type(value) is not form:
            raise ValueError(f"{where}: {key} must be given, as {form.__name__}")
        if isinstance(form, str) and not (isinstance(value, str) and re.fullmatch(form, value)):
            raise ValueError(f"{where}: {key} must be given, as text that matches {form}")


def _model(entry: Mapping[str, Any]) -> Model:
    repo, revision = entry["repo"], entry["revision"]
    parts = [entry, entry["projector"]] if "projector" in entry else [entry]
    return Model(
        id=entry["id"],
        name=entry["name"],
        files=tuple(
            File(hub_url(repo, revision, part["file"]), part["bytes"], part["sha256"])
            for part in parts
        ),
        licence=entry["licence"],
        languages=tuple(entry.get("languages", ())),
        sampling=entry.get("sampling", {}),
        thinks=entry.get("thinks", False),
        sees="projector" in entry,
        page=f"{HUB}/{repo}",
    )


def _starter(root: str, starter: Mapping[str, Any]) -> Model:
    return Model(
        id=STARTER,
        name="SmolLM2 135M",
        files=(File(root + starter["file"], starter["bytes"], starter["sha256"]),),
        licence="Apache-2.0",
        languages=("en",),
        sampling={"temperature": 0.2, "top_p": 0.9},
        page=f"{HUB}/HuggingFaceTB/SmolLM2-135M-Instruct",
    )
