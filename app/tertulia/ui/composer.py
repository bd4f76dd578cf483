"""The message box. Enter sends, Shift+Enter breaks the line, and an IME's Enter does neither."""

from collections.abc import Callable

from tertulia.browser.dom import Event, el, find, icon, update
from tertulia.browser.ffi import Js
from tertulia.i18n import t
from tertulia.session.protocol import ignore

_IME_KEY = 229  # Safari ends the composition before this keydown, so `isComposing` is false


def is_send_key(event: Js) -> bool:
    composing = event.isComposing or event.keyCode == _IME_KEY
    return bool(event.key == "Enter" and not event.shiftKey and not composing)


class Composer:
    def __init__(
        self,
        on_send: Callable[[str], object],
        on_input: Callable[[str], object] = ignore,
        form: Js | None = None,
    ) -> None:
        """`on_send` may be async, and empties the box itself. `form` is one already painted."""
        self._on_send, self._on_input = on_send, on_input
        self.root: Js = form or _form()
        self.box: Js = find("textarea", self.root)
        self.send_button: Js = find("[type=submit]", self.root)
        self.send_button.disabled = False
        update(self.root, on_submit=self._submit)
        update(self.send_button, on_click=_only_once)
        update(self.box, on_keydown=self._key, on_input=self._input)

    @property
    def text(self) -> str:
        return str(self.box.value)

    @text.setter
    def text(self, value: str) -> None:
        if self.box.value != value:
            self.box.value = value

    def _submit(self, _event: Event) -> object:
        return self._on_send(self.text)

    def _key(self, event: Event) -> object:
        if not is_send_key(event.native):
            return None
        event.native.preventDefault()
        return self._submit(event)

    def _input(self, _event: Event) -> None:
        self._on_input(self.text)


def _only_once(event: Event) -> None:
    if event.repeated:
        event.native.preventDefault()


def _form() -> Js:
    box = el("textarea", rows=1, aria_label=t("shell.message"), enterkeyhint="send")
    send = el("button.send", icon("arrow-up"), type="submit", aria_label=t("shell.send"))
    return el("form.composer", box, send)
