"""The room's view: a bar, the talk, the message box and the panel. It draws once a frame."""

from tertulia.browser import dom, frames, site
from tertulia.browser.dom import Event, document, el, fill, icon, update
from tertulia.browser.ffi import Js, js
from tertulia.i18n import t
from tertulia.room.current import Rooms
from tertulia.room.moderator import Moderator
from tertulia.room.room import Room
from tertulia.room.saving import line_index
from tertulia.ui import kit
from tertulia.ui.app import App, Declined
from tertulia.ui.composer import Composer
from tertulia.ui.room.avatar import avatar
from tertulia.ui.room.messages import Messages
from tertulia.ui.room.panel import BACKGROUND, Panel
from tertulia.ui.room.tongue import Tongue
from tertulia.ui.room.welcome import Welcome

_PANEL_FITS = "(min-width: 72.01rem)"


class View:
    def __init__(self, app: App) -> None:
        self._app = app
        self.rooms = Rooms(site.current().config.get("room", {}))
        self.moderator = self._moderate(self.rooms.current)
        self._drawn: tuple[object, ...] = ()
        self._messages = Messages(app, self.moderator)
        self._welcome = Welcome(self.rooms)
        self._tongue = Tongue(app, self.rooms)
        self._panel = Panel(app, self.rooms, lambda: self.moderator, self._toggle_panel)
        self._composer = Composer(self._send, lambda text: self.rooms.current.update(draft=text))
        self._composer.text = self.rooms.current.draft
        self._heading = el("div.room-heading")
        self._play = el("button.button.primary", type="button", on_click=self._toggle)
        self._again = kit.icon_button(t("room.new_room"), lambda _: self.rooms.again(), "plus")
        self._gear = kit.icon_button(t("room.settings"), self._toggle_panel, "sliders-horizontal")
        self._action = el("div")
        self._messages.scroller.viewport.prepend(self._welcome.root)
        self.root: Js = el(
            "section.with-panel.room",
            el(
                "div.conversation",
                el("h1.visually-hidden", t("room.title")),
                el("div.room-bar", self._heading, self._action, self._again, self._gear),
                self._tongue.root,
                self._messages.scroller.root,
                el("div.dock", self._messages.typing, self._composer.root),
            ),
            self._panel.root,
            on_keydown=self._on_key,
        )
        self._show_panel(js.matchMedia(_PANEL_FITS).matches)
        self.rooms.opened.connect(self._open)
        app.host.changed.connect(self._redraw)
        dom.listen(document, "visibilitychange", self._on_visibility)

    @property
    def busy(self) -> bool:
        return self.moderator.running

    def show(self) -> None:
        self._draw()
        self._messages.scroller.follow()

    def hide(self) -> None:
        self.moderator.pause()

    async def reveal(self, item_id: str) -> None:
        """Scroll to a saved line."""
        if (index := line_index(self.rooms.current, item_id)) is not None:
            self._messages.scroller.reveal(index)

    def _moderate(self, room: Room) -> Moderator:
        moderator = Moderator(room, lambda: self._app.engine([room.language]))
        moderator.changed.connect(self._redraw)
        moderator.failed.connect(self._on_failure)
        room.changed.connect(self._redraw)
        room.line_added.connect(self._redraw)
        return moderator

    def _open(self, room: Room) -> None:
        self.moderator.close()
        self.moderator.room.changed.disconnect(self._redraw)
        self.moderator.room.line_added.disconnect(self._redraw)
        self.moderator = self._moderate(room)
        self._messages.open(self.moderator)
        self._composer.text = room.draft
        self._redraw()

    def _redraw(self, *_: object) -> None:
        frames.request(self._draw)

    def _draw(self) -> None:
        self._messages.draw()
        self._tongue.draw()
        self._panel.draw()
        room, running = self.moderator.room, self.moderator.running
        empty = not len(room.lines)
        if empty:
            self._welcome.draw()
        state = room.personas, room.name, room.topic, room.visitor, running, empty
        if state != self._drawn:
            self._drawn = state
            self._draw_bar(room, running=running, empty=empty)

    def _draw_bar(self, room: Room, *, running: bool, empty: bool) -> None:
        names = el("div", el("strong", room.name), el("span", room.topic), lang=room.language)
        fill(self._heading, el("div.room-stack", [avatar(p) for p in room.personas]), names)
        update(self._composer.box, placeholder=t("room.join", name=room.visitor))
        label = t("room.pause") if running else t("room.start")
        fill(self._play, icon("pause" if running else "play"), label)
        self._play.classList.toggle("primary", not running)
        place = self._welcome.action if empty else self._action
        focused = self._play.matches(":focus") or (empty and self._again.matches(":focus"))
        self._welcome.root.hidden, self._again.hidden = not empty, empty
        if not place.contains(self._play):
            place.append(self._play)
            if focused:
                self._play.focus()

    def _toggle(self, event: Event) -> None:
        if event.repeated:
            return
        if self.moderator.running:
            self.moderator.pause()
        else:
            self._start()

    def _start(self) -> None:
        self._app.clear_alert()
        self.moderator.start()

    def _send(self, text: str) -> None:
        if text.strip():
            self._app.clear_alert()
            self.moderator.say(text)
            self._composer.text = ""
            self._messages.scroller.follow()

    def _on_failure(self, error: Exception) -> None:
        if not isinstance(error, Declined):
            self._app.alert(error, retry=self._start)

    def _on_visibility(self, _event: Event) -> None:
        self.moderator.hold(document.hidden and not self._app.preferences.get(BACKGROUND))

    def _on_key(self, event: Event) -> None:
        escape = getattr(event.native, "key", "") == "Escape" and not event.native.isComposing
        if escape and self._panel.root.contains(event.native.target):
            self._toggle_panel(event)
        elif escape:
            self.moderator.pause()

    def _toggle_panel(self, _event: Event) -> None:
        opening = self._panel.root.hidden
        self._show_panel(opening)
        (dom.find("button", self._panel.root) if opening else self._gear).focus()

    def _show_panel(self, shown: bool) -> None:
        self._panel.root.hidden = not shown
        update(self._gear, aria_expanded=str(shown).lower())
