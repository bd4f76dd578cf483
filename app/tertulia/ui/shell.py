"""The frame around the views: navigation, the drawer on phones, and the language switch.

A view is made on its first visit, and is out of the document while another is shown.
"""

from importlib import import_module

from tertulia import i18n
from tertulia.browser import dom
from tertulia.browser.dom import Event, document, el, fill, find, update
from tertulia.browser.ffi import js
from tertulia.signals import Signal
from tertulia.ui.app import App, View

VIEWS = ("playground", "room", "lab", "models")


class Shell:
    def __init__(self, app: App) -> None:
        self.created: Signal[[str, View]] = Signal()
        self.routed: Signal[[]] = Signal()
        self.current = ""
        self._app = app
        self._views: dict[str, View] = {}
        self._stage = find("#view")
        self._menu = find("#menu")
        self._sidebar = find("#sidebar")
        update(self._menu, on_click=self._toggle_drawer)
        update(find("#scrim"), on_click=self._toggle_drawer)
        update(find("#navigation"), on_click=lambda _: self.close_drawer())
        update(find("#skip"), on_click=self._skip)
        switch = find("#language")
        fill(switch, (el("option", name, value=c, lang=c) for c, name in i18n.LANGUAGES.items()))
        switch.value = i18n.language()
        update(switch, on_change=self._switch_language)
        dom.listen(js.window, "hashchange", lambda _: self.route())
        dom.listen(document, "keydown", self._on_key)

    def view(self, name: str) -> View:
        if name not in self._views:
            self._views[name] = import_module(f"tertulia.ui.{name}.view").View(self._app)
            self.created.emit(name, self._views[name])
        return self._views[name]

    def go(self, name: str) -> None:
        js.location.hash = name
        self.route()
        self.close_drawer()

    def route(self) -> None:
        """Show the view that the address names."""
        wanted = js.location.hash.removeprefix("#").partition("?")[0]
        name = wanted if wanted in VIEWS else VIEWS[0]
        if name == self.current:
            return
        view = self.view(name)
        if self.current:
            self._views[self.current].hide()
        self.current = name
        if not view.root.isConnected:  # the first paint's playground keeps its focus
            fill(self._stage, view.root)
            dom.translate(view.root)
        for link in document.querySelectorAll("#navigation a"):
            update(link, aria_current="page" if link.hash == f"#{name}" else None)
        view.show()
        self.routed.emit()

    def close_drawer(self) -> None:
        self._set_drawer(False)

    def _set_drawer(self, opened: bool) -> None:
        if opened == self._sidebar.hasAttribute("data-open"):
            return
        update(self._sidebar, data_open=opened)
        update(self._menu, aria_expanded=str(opened).lower())
        find("main").inert = opened
        (find("a", self._sidebar) if opened else self._menu).focus()

    def _toggle_drawer(self, _event: Event) -> None:
        self._set_drawer(not self._sidebar.hasAttribute("data-open"))

    def _skip(self, _event: Event) -> None:
        (find(".composer textarea", self._stage) or self._stage).focus()

    def _on_key(self, event: Event) -> None:
        if getattr(event.native, "key", "") == "Escape":
            self.close_drawer()

    def _switch_language(self, event: Event) -> None:
        i18n.set_language(event.target.value)
        self._app.preferences.set("language", i18n.language())
        document.documentElement.lang = i18n.language()
        dom.translate(document)
