"""The playground. It takes over the elements of the first paint, with what was typed in them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tertulia import tasks
from tertulia.browser import dom, frames
from tertulia.browser.dom import Event, el, find, icon, update
from tertulia.browser.ffi import js
from tertulia.chats.chat import Chat
from tertulia.chats.setup import Setup
from tertulia.chats.talk import Talk
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.session.errors import QuotaExceededError
from tertulia.session.protocol import Ability, Engine
from tertulia.signals import Signal
from tertulia.ui import kit
from tertulia.ui.app import App, Declined
from tertulia.ui.composer import Composer
from tertulia.ui.playground import suggestions
from tertulia.ui.playground.attachments import Attachments
from tertulia.ui.playground.meter import Meter
from tertulia.ui.playground.transcript import Transcript
from tertulia.ui.status import ProgressLine

if TYPE_CHECKING:
    from tertulia.ui.playground.panel import Panel


class View:
    def __init__(self, app: App) -> None:
        self.root = find("#playground-view")
        self.opened: Signal[[Chat]] = Signal()
        self._app = app
        self._talk = talk = Talk(app.engine, self._engine_if_shown)
        self._transcript = Transcript(app, talk, self._perform)
        self._composer = Composer(self._send, talk.write, find(".composer", self.root))
        self._attachments = Attachments(talk, self._composer.box, self.root)
        self._meter, self._reading = Meter(), ProgressLine()
        self._panel: Panel | None = None
        self._abilities: frozenset[Ability] = frozenset()
        self._model: object = None
        self._shape: object = None
        self._system, self._welcome = find("#system"), find(".welcome", self.root)
        self._stop = el("button.send", icon("square"), type="button", on_click=self._on_stop)
        self._toggle = kit.button(
            t("setup.title"), self._toggle_panel, "sliders-horizontal", "small"
        )
        self._later = kit.button(t("playground.later"), self._show_later, kind="small")
        self._temporary = el("span.badge.accent", t("playground.temporary"))
        self._suggestions = suggestions.buttons(self._suggest)
        self._constrained = kit.button(t("playground.constrained"), self._release, "x", "small")
        self._assemble()
        talk.chat.update(draft=self._composer.text, setup=Setup(self._system.value))
        self._watch(talk.chat)
        talk.changed.connect(self._redraw)
        app.host.changed.connect(self._on_host)
        dom.listen(js.window, "hashchange", lambda _: self._open_link())
        dom.listen(dom.document, "keydown", self._on_key)

    @property
    def current(self) -> Chat:
        return self._talk.chat

    @property
    def busy(self) -> bool:
        return self._talk.busy

    def show(self) -> None:
        self._open_link()
        self._on_host()
        self._transcript.scroller.follow()

    def hide(self) -> None:
        """A reply goes on while another view is shown, but reading ahead would only compete."""
        if session := self._talk.memory.session:
            session.anticipate(None)

    def open(self, chat: Chat) -> None:
        left = self.current
        if left.temporary and (left.entries or left.draft) and left is not chat:
            self._app.toast(t("playground.temporary_closed"), undo=lambda: self.open(left))
        self.current.changed.disconnect(self._draw_chat)
        self.current.entry_changed.disconnect(self._transcript.entry_changed)
        self._talk.open(chat)
        self._watch(chat)
        self.opened.emit(chat)

    def new(self, temporary: bool = False) -> None:
        self.open(Chat(temporary=temporary))
        self._composer.box.focus()

    async def reveal(self, entry_id: str) -> None:
        """Scroll to a message, on whichever branch it is."""
        chat = self.current
        entry = chat.entries.get(entry_id)
        if entry and entry not in chat.path and not self.busy:
            await self._talk.follow(entry)
        if entry and entry in self.current.path:
            self._transcript.scroller.reveal(chat.path.index(entry))

    def _engine_if_shown(self) -> Engine | None:
        return self._app.host.loaded if self.root.isConnected else None

    def _watch(self, chat: Chat) -> None:
        chat.changed.connect(self._draw_chat)
        chat.entry_changed.connect(self._transcript.entry_changed)
        self._transcript.reset()
        self._draw_chat()

    def _assemble(self) -> None:
        update(self._system, on_input=self._on_system)
        update(self._stop, aria_label=t("shell.stop"), hidden=True)
        update(self._toggle, aria_expanded="false")
        self._system.after(self._toggle)
        self._welcome.append(self._suggestions)
        self._welcome.after(self._transcript.scroller.root)
        form = self._composer.root
        form.prepend(*self._attachments.controls)
        form.append(self._stop)
        form.before(self._reading.root, self._attachments.root)
        notes = (self._temporary, self._constrained, self._later, self._meter.root)
        form.after(el("div.dock-notes", notes))

    def _draw_chat(self) -> None:
        chat = self.current
        self._composer.text = chat.draft
        if self._system.value != chat.setup.system:
            self._system.value = chat.setup.system
        if (chat.leaf, len(chat.entries)) != self._shape:
            self._shape = chat.leaf, len(chat.entries)
            self._transcript.scroller.show(chat.path)
        self._redraw()

    def _redraw(self) -> None:
        frames.request(self._draw)

    def _draw(self) -> None:
        talk, chat = self._talk, self.current
        self._welcome.hidden = bool(chat.path)
        self._suggestions.inert = bool(chat.path) or not suggestions.may_replace(chat.draft)
        self._temporary.hidden = not chat.temporary
        self._constrained.hidden = not chat.setup.constraint.strip()
        self._later.hidden = not chat.children(chat.leaf)
        if self._stop.hidden == talk.busy:
            focused = dom.document.activeElement in (self._stop, self._composer.send_button)
            self._stop.hidden, self._composer.send_button.hidden = not talk.busy, talk.busy
            if focused:
                self._composer.box.focus()
        self._meter.draw(talk.memory.session, talk.draft_tokens)
        self._reading.draw(talk.reading)
        self._attachments.draw()
        self._transcript.mark_forgotten()
        if self._panel:
            self._panel.draw(self._abilities)

    def _on_host(self) -> None:
        host = self._app.host
        if (model := (host.selected, host.engine, host.native)) != self._model:
            self._model = model
            tasks.spawn(self._learn_abilities())

    async def _learn_abilities(self) -> None:
        self._abilities = await self._app.host.abilities()
        self._attachments.enable("image" in self._abilities)
        self._redraw()

    async def _perform(self, turn: Callable[[], Awaitable[None]]) -> None:
        self._app.clear_alert()
        self._transcript.prepare()
        self._transcript.scroller.follow()
        chat = self.current
        try:
            await turn()
        except Declined:
            self._composer.box.focus()
        except QuotaExceededError as error:
            self._app.alert(error)
        except Problem as error:
            if chat.path and chat.path[-1].state == "interrupted":
                turn = partial(self._talk.regenerate, chat.path[-1])
            self._app.alert(error, lambda: self._perform(turn) if chat is self.current else None)

    async def _send(self, text: str) -> None:
        if not self.busy:
            self.current.update(draft=text)
            await self._perform(self._talk.send)

    def _suggest(self, event: Event) -> None:
        draft, setup = suggestions.chosen(event, self.current.setup)
        self._talk.configure(setup)
        self._talk.write(draft)
        self._composer.box.focus()

    def _release(self, _event: Event) -> None:
        chat, constraint = self.current, self.current.setup.constraint

        def constrain(text: str) -> None:
            if chat is self.current:
                self._talk.configure(replace(chat.setup, constraint=text))

        constrain("")
        self._app.toast(t("playground.released"), undo=lambda: constrain(constraint))
        self._composer.box.focus()

    def _on_system(self, _event: Event) -> None:
        self._talk.configure(replace(self.current.setup, system=self._system.value))

    def _on_stop(self, event: Event) -> None:
        if event.repeated:
            return
        self._talk.stop()
        self._stop.hidden, self._composer.send_button.hidden = True, False
        self._composer.box.focus()

    async def _show_later(self, _event: Event) -> None:
        await self._talk.follow(self.current.children(self.current.leaf)[-1])

    def _toggle_panel(self, _event: Event) -> None:
        if self._panel is None:
            from tertulia.ui.playground.panel import Panel

            self._panel = Panel(self._app, self._talk, self._toggle_panel)
            self.root.append(self._panel.root)
        opened = self._toggle.getAttribute("aria-expanded") == "false"
        update(self._toggle, aria_expanded=str(opened).lower())
        self._panel.root.hidden = not opened
        self._panel.draw(self._abilities)
        (self._panel.root if opened else self._toggle).focus()

    def _open_link(self) -> None:
        fragment = js.location.hash
        if fragment.startswith("#playground?"):
            from tertulia.chats import link

            js.history.replaceState(None, "", "#playground")
            try:
                setup = link.from_fragment(fragment)
            except Problem as error:
                self._app.alert(error)
                return
            if self.current.path or self.current.setup != Setup():
                self.new()
            self._talk.configure(setup)
            self._app.toast(t("setup.link_opened"))
            if self._toggle.getAttribute("aria-expanded") == "false":
                self._toggle.click()

    def _on_key(self, event: Event) -> None:
        native = event.native
        key = getattr(native, "key", "")
        if key == "Escape":
            if self.root.isConnected and not native.isComposing and not kit.is_asking():
                self._talk.stop()
        elif key.lower() == "o" and native.shiftKey and (native.ctrlKey or native.metaKey):
            native.preventDefault()
            if not kit.is_asking():
                js.location.hash = "playground"
                self.new()
