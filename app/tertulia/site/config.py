"""tertulia.toml, the one file that a fork edits. A mistake in it stops the build."""

import tomllib
from pathlib import Path
from typing import Any

from tertulia.site import SiteError
from tertulia.site.sources import ROOT

NAME = "tertulia.toml"


def read(path: Path | None) -> dict[str, Any]:
    """The file at `path`, else the one in the current folder, else the project's own."""
    path = path or (Path(NAME) if Path(NAME).exists() else ROOT / NAME)
    try:
        return {"title": "Tertulia"} | tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SiteError(f"{path}: {error}") from error
