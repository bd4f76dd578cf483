"""tertulia.toml, the one file that a fork edits.

A mistake in it stops the build with the key's name, so that no visitor meets it. Models and the
room are checked by the code that reads them in the page.
"""

import json
import tomllib
from pathlib import Path
from typing import Any

from tertulia.errors import Problem
from tertulia.models import catalog
from tertulia.room import casts
from tertulia.site import SiteError
from tertulia.site.sources import ROOT

NAME = "tertulia.toml"
KEYS = ("title", "default_model", "model", "room")


def read(path: Path | None, with_starter: bool) -> dict[str, Any]:
    """The file at `path`, else the one in the current folder, else the project's own."""
    path = path or (Path(NAME) if Path(NAME).exists() else ROOT / NAME)
    try:
        config = {"title": "Tertulia"} | tomllib.loads(path.read_text("utf-8-sig"))
        _check(config, with_starter)
    except UnicodeError as error:
        raise SiteError(f"{path} is not UTF-8. Save it with that encoding.") from error
    except OSError as error:
        raise SiteError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, TypeError, Problem) as error:
        raise SiteError(f"{path}: {error}") from error
    return config


def _check(config: dict[str, Any], with_starter: bool) -> None:
    for key in config:
        if key not in KEYS:
            raise ValueError(f"{key} is not one of the settings: {', '.join(KEYS)}")
    if not isinstance(config["title"], str) or not config["title"].strip():
        raise ValueError("title must be some text, in quotes")
    if config.get("default_model") == catalog.STARTER and not with_starter:
        raise ValueError("default_model is the starter, which --no-starter leaves out")
    catalog.check(config)
    casts.from_config(config.get("room", {}), "en")
    json.dumps(config, allow_nan=False)  # TOML's dates and nan cannot reach the page
