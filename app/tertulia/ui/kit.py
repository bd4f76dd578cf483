"""The controls that every view is made of. `web/css/base.css` gives them their look."""

import asyncio
import itertools
from collections.abc import Iterable

from tertulia.browser.dom import Child, Event, Handler, Value, document, el, fill, icon, update
from tertulia.browser.ffi import Js
from tertulia.i18n import t

_ids = (f"control-{number}" for number in itertools.count())
_open_dialogs: dict[str, asyncio.Future[str]] = {}


def button(
    label: str, on_click: Handler | None, symbol: str = "", kind: str = "", **attributes: Value
) -> Js:
    """`kind` is `primary`, `quiet` or `danger`, with `.small` if wanted. No handler: it submits."""
    return el(
        ".".join(filter(None, ("button.button", kind))),
        icon(symbol) if symbol else None,
        el("span", label),
        type="button" if on_click else "submit",
        on_click=on_click,
        **attributes,
    )


def icon_button(label: str, on_click: Handler, symbol: str, **attributes: Value) -> Js:
    names = {"aria_label": label, "title": label}
    return el(
        "button.icon-button", icon(symbol), type="button", on_click=on_click, **names, **attributes
    )


def select(options: Iterable[tuple[str, str]], value: str, on_change: Handler) -> Js:
    """`options` are pairs of value and label."""
    node = el("select", (el("option", label, value=key) for key, label in options))
    update(node, on_change=on_change)
    node.value = value
    return node


def checkbox(label: Child, on_change: Handler, *, checked: bool = False, value: str = "") -> Js:
    box = el("input", type="checkbox", checked=checked, value=value or None, on_change=on_change)
    return el("label.check", box, el("span", label))


class Field:
    """A control with its label, and a note under it: a hint, a mistake, or why it is disabled."""

    def __init__(self, label: str, control: Js, hint: str = "") -> None:
        self.control = control
        self._hint = hint
        self._note = el("p.hint", hint, id=next(_ids))
        control.id = control.id or next(_ids)
        update(control, aria_describedby=self._note.id)
        self.root = el("div.field", el("label", label, for_=control.id), control, self._note)

    def note(self, text: str = "", *, mistake: bool = False) -> None:
        """With no text, the hint comes back."""
        fill(self._note, text or self._hint)
        self._note.classList.toggle("mistake", mistake)
        update(self.control, aria_invalid="true" if mistake else None)

    def disable(self, reason: str) -> None:
        """An empty reason enables the control."""
        self.control.disabled = bool(reason)
        self.note(reason)


def field(label: str, control: Js, hint: str = "") -> Js:
    return Field(label, control, hint).root


async def dialog(title: str, *body: Child, buttons: Iterable[tuple[str, str, str]]) -> str:
    """Show a modal form. `buttons` are (value, label, kind); Enter presses the first.

    Gives the value of the one pressed, or "" for Close and Escape. The controls in `body` can still
    be read afterwards. A button whose value is "" skips the form's validation.
    """
    name = next(_ids)
    actions = [
        button(label, None, kind=kind, value=value, formnovalidate=not value)
        for value, label, kind in buttons
    ]
    close = icon_button(t("shell.close"), _dismiss, "x")
    form = el(
        "form",
        el("h2", title, id=f"{name}-title"),
        el("div.dialog-body", body),
        el("div.dialog-actions", actions),
        close,
        on_submit=_submit,
    )
    node = el("dialog", form, id=name, aria_labelledby=f"{name}-title", on_close=_closed)
    answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
    _open_dialogs[name] = answer
    document.body.append(node)
    node.showModal()
    try:
        return await answer
    finally:
        del _open_dialogs[name]
        node.close()
        node.remove()


def is_asking() -> bool:
    return bool(_open_dialogs)


async def confirm(title: str, text: str, action: str, kind: str = "danger") -> bool:
    buttons = [("yes", action, kind), ("", t("shell.cancel"), "")]
    return bool(await dialog(title, el("p", text), buttons=buttons))


def _submit(event: Event) -> None:
    event.target.closest("dialog").close(event.native.submitter.value)


def _dismiss(event: Event) -> None:
    event.target.closest("dialog").close("")


def _closed(event: Event) -> None:
    answer = _open_dialogs.get(event.target.id)
    if answer and not answer.done():
        answer.set_result(event.target.returnValue)
