"""The page's elements, behind one small helper.

Strings always become text nodes, never markup. A `Label` leaves its key on the element, so that
`translate` can change the language in place. The document has one listener for each type of event,
and an element only names its handler; so pass long-lived handlers (a view's bound methods), and let
a row say which it is with `data_key`.
"""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Any

from tertulia import tasks
from tertulia.browser import ffi
from tertulia.browser.ffi import Js, js
from tertulia.i18n import Label, t

Child = Any
"""An element, a string, an iterable of children, or None or False for nothing."""
Value = str | int | float | bool | None

document = js.document
_SVG = "http://www.w3.org/2000/svg"
_TRANSLATED = ("aria-label", "placeholder", "title", "alt")


class Event:
    def __init__(self, native: Js, target: Js) -> None:
        self.native = native
        self.target = target
        """The element whose handler this is."""

    @property
    def key(self) -> str:
        """The nearest `data_key`, on the target or around it."""
        return str(self.target.closest("[data-key]").getAttribute("data-key"))

    @property
    def repeated(self) -> bool:
        """The second click of a double click, which must not undo what the first one did."""
        return bool(self.native.detail > 1)


Handler = Callable[[Event], object]
"""May be async. What it raises is shown in the page's alert."""

_handlers: list[Handler] = []
_handler_numbers: dict[Handler, int] = {}
_event_types: set[str] = set()


def el(tag: str, *children: Child, **attributes: Value | Handler) -> Js:
    """`el("button.icon.small", icon("x"), aria_label=t(...), on_click=self.close)`."""
    name, *classes = tag.split(".")
    node = document.createElement(name)
    if classes:
        node.className = " ".join(classes)
    update(node, **attributes)
    if children:
        fill(node, *children)
    return node


def update(node: Js, **attributes: Value | Handler) -> None:
    """Set attributes: `_` stands for `-`, True is present, False and None are absent."""
    for keyword, value in attributes.items():
        name = keyword.rstrip("_").replace("_", "-")
        if callable(value):
            node.setAttribute(f"data-{name}", _register(name.removeprefix("on-"), value))
        elif value is None or value is False:
            node.removeAttribute(name)
        else:
            node.setAttribute(name, "" if value is True else str(value))
        if name in _TRANSLATED:
            _mark(node, f"data-t-{name}", value)


def fill(node: Js, *children: Child) -> None:
    """Replace what is in an element."""
    flat = list(_flatten(children))
    only = flat[0] if len(flat) == 1 else None
    _mark(node, "data-t", only)
    if isinstance(only, str):
        node.textContent = str(only)
    else:
        node.replaceChildren(*(el("span", c) if isinstance(c, Label) else c for c in flat))


def icon(name: str) -> Js:
    """One of the icons listed in `web/icons.txt`."""
    svg, use = document.createElementNS(_SVG, "svg"), document.createElementNS(_SVG, "use")
    svg.setAttribute("class", "icon")
    svg.setAttribute("aria-hidden", "true")
    use.setAttribute("href", f"#icon-{name}")
    svg.append(use)
    return svg


def find(selector: str, within: Js = document) -> Js:
    return ffi.present(within.querySelector(selector))


def listen(target: Js, event_type: str, handler: Handler) -> None:
    """Listen for the life of the page, for events on the window, the document and the like."""
    target.addEventListener(event_type, ffi.lasting(lambda e: _run(handler, Event(e, target))))


def translate(root: Js) -> None:
    """Put every label under `root` into the current language."""
    for name in ("", *_TRANSLATED):
        mark = f"data-t-{name}".rstrip("-")
        for node in root.querySelectorAll(f"[{mark}]"):
            key, _, fields = node.getAttribute(mark).partition(" ")
            text = str(t(key, **json.loads(fields or "{}")))
            if name:
                node.setAttribute(name, text)
            else:
                node.textContent = text


def _flatten(children: Iterable[Child]) -> Iterable[Js]:
    for child in children:
        if isinstance(child, list | tuple) or inspect.isgenerator(child):
            yield from _flatten(child)
        elif child is not None and child is not False:
            yield child


def _mark(node: Js, mark: str, value: object) -> None:
    if not isinstance(value, Label):
        node.removeAttribute(mark)
    elif value.fields:
        node.setAttribute(mark, f"{value.key} {json.dumps(value.fields, default=str)}")
    else:
        node.setAttribute(mark, value.key)


def _register(event_type: str, handler: Handler) -> int:
    if event_type not in _event_types:
        _event_types.add(event_type)
        # Capturing also hears the events that do not bubble, such as scroll and toggle.
        document.addEventListener(event_type, ffi.lasting(_dispatch), True)
    if handler not in _handler_numbers:
        _handler_numbers[handler] = len(_handlers)
        _handlers.append(handler)
    return _handler_numbers[handler]


def _dispatch(native: Js) -> None:
    mark, origin = f"data-on-{native.type}", native.target
    if origin.nodeType != origin.ELEMENT_NODE:
        return
    target = ffi.present(origin.closest(f"[{mark}]"))
    if target is not None and (native.bubbles or target == origin):
        _run(_handlers[int(target.getAttribute(mark))], Event(native, target))


def _run(handler: Handler, event: Event) -> None:
    if event.native.type == "submit":
        event.native.preventDefault()
    try:
        result = handler(event)
    except Exception as error:
        tasks.failed.emit(error)
    else:
        if inspect.iscoroutine(result):
            tasks.spawn(result)
