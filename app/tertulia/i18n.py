"""Interface text, from the catalogs in `locales/LANGUAGE/AREA.toml`.

A key is `AREA.name`. An area's file is read on first use. A text may hold `{name}` fields, and
may be a table with `one` and `other`, which the `count` field chooses between.
"""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "de": "Deutsch", "ja": "日本語"}
CATALOGS = Path(__file__).parent / "locales"

_language = "en"


class Label(str):
    """A translated text that remembers its key, so the page can translate it again in place."""

    key: str
    fields: dict[str, object]


def language() -> str:
    return _language


def set_language(code: str) -> None:
    global _language
    _language = code


def best_language(tags: Iterable[str]) -> str:
    """The first of the BCP 47 tags that has a catalog, or English."""
    codes = (tag.partition("-")[0].lower() for tag in tags)
    return next((code for code in codes if code in LANGUAGES), "en")


@cache
def _catalog(code: str, area: str) -> dict[str, Any]:
    return tomllib.loads((CATALOGS / code / f"{area}.toml").read_text(encoding="utf-8"))


def t(key: str, /, **fields: object) -> Label:
    area, _, name = key.partition(".")
    text = _catalog(_language, area)[name]
    if isinstance(text, dict):
        text = text["one" if fields["count"] == 1 else "other"]
    label = Label(text.format_map({name: _shown(value) for name, value in fields.items()}))
    label.key, label.fields = key, fields
    return label


def _shown(value: object) -> object:
    if type(value) is float:
        return number(value, 2 if value < 10 else 1)
    return number(value) if type(value) is int else value


def number(value: float, digits: int = 0) -> str:
    text = f"{value:,.{digits}f}"
    return text.translate(str.maketrans(",.", ".,")) if _language == "de" else text


def size(count: float) -> str:
    """A number of bytes, in the decimal units that download pages use."""
    if count >= 1e9:
        return f"{number(count / 1e9, 1)} GB"
    return f"{number(count / 1e6)} MB" if count >= 1e6 else f"{number(count / 1e3)} kB"
