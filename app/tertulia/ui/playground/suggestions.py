"""Things to try in an empty chat. Each fills in the draft, and starts nothing."""

from dataclasses import replace

from tertulia.browser.dom import Event, Handler, el
from tertulia.browser.ffi import Js
from tertulia.chats.setup import EXAMPLE_CONSTRAINTS, Setup
from tertulia.i18n import t
from tertulia.ui import kit

_SYMBOLS = {"explain": "lightbulb", "rewrite": "pencil", "extract": "braces", "code": "code"}


def buttons(on_click: Handler) -> Js:
    choices = (
        kit.button(t(f"playground.try_{name}"), on_click, symbol, value=name)
        for name, symbol in _SYMBOLS.items()
    )
    return el("div.suggestions", choices)


def may_replace(draft: str) -> bool:
    """Never the person's own words."""
    return not draft.strip() or any(draft == t(f"playground.try_{name}_text") for name in _SYMBOLS)


def chosen(event: Event, setup: Setup) -> tuple[str, Setup]:
    """The draft and the set-up for the button that was pressed."""
    name, schema = event.target.value, EXAMPLE_CONSTRAINTS["contact"]
    if setup.constraint in ("", schema):
        setup = replace(setup, constraint=schema if name == "extract" else "")
    return str(t(f"playground.try_{name}_text")), setup
