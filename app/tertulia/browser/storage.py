"""Preferences in `localStorage`. Where that is blocked or full, they last for the visit."""

import json
from contextlib import suppress
from typing import Any

from tertulia.browser.ffi import Js, JsException, js, present


class LocalPreferences:
    def __init__(self, scope: str, area: str = "localStorage") -> None:
        """With `sessionStorage` as the area, they are this tab's own."""
        self._area = area
        self._scope = f"{scope}:"
        self._unsaved: dict[str, Any] = {}

    @property
    def _storage(self) -> Js:
        return getattr(js, self._area)

    def get(self, name: str, default: Any = None) -> Any:
        value = self._unsaved.get(name)
        if name not in self._unsaved:
            with suppress(JsException, ValueError):
                value = json.loads(present(self._storage.getItem(self._scope + name)) or "null")
        return default if value is None else value

    def set(self, name: str, value: Any) -> None:
        try:
            if value is None:
                self._storage.removeItem(self._scope + name)
            else:
                self._storage.setItem(self._scope + name, json.dumps(value))
            self._unsaved.pop(name, None)
        except JsException:
            self._unsaved[name] = value
