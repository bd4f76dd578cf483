"""The sidebar: new chat, search, the list, and a menu for each conversation."""

import asyncio

from tertulia import tasks
from tertulia.browser import dom, frames
from tertulia.browser.dom import Event, el, fill, find, icon, update
from tertulia.browser.ffi import Js, js
from tertulia.chats.archive import Hit
from tertulia.chats.chat import Chat
from tertulia.i18n import t
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.saving import VIEW_OF, Saving
from tertulia.ui.shell import Shell
from tertulia.ui.sidebar.actions import Actions
from tertulia.ui.sidebar.rows import Row, Rows

_STEP = 40
_TYPING_SECONDS = 0.12


class Sidebar:
    def __init__(self, app: App, shell: Shell, saving: Saving) -> None:
        self._app, self._shell, self._saving = app, shell, saving
        self._archive = saving.archive
        self._actions = actions = Actions(app, saving)
        self._rows = Rows(self._open, self._show_menu)
        self._shown = _STEP
        self._found: list[Row] | None = None
        self._matches = 0
        self._searching: asyncio.Task[None] | None = None
        self._chosen = ""
        label = t("store.search")
        self._query = el("input", type="search", aria_label=label, placeholder=label)
        update(self._query, on_input=self._on_query, aria_keyshortcuts="Control+K Meta+K")
        self._temporary = kit.icon_button(t("store.temporary"), self._new_temporary, "eye-off")
        self._trouble = el("p.saved-trouble", hidden=True)
        self._note = el("p.hint")
        self._more = kit.button(t("store.more"), self._show_more, kind="quiet.small", hidden=True)
        self._menu = el(
            "div.saved-menu",
            kit.button(t("store.rename"), self._choose, "pencil", "quiet", value="rename"),
            kit.button(t("store.as_markdown"), self._choose, "file-text", "quiet", value="md"),
            kit.button(t("store.as_json"), self._choose, "braces", "quiet", value="json"),
            kit.button(t("store.delete"), self._choose, "trash-2", "quiet.danger", value="delete"),
            popover=True,
            on_keydown=self._on_menu_key,
        )
        self._file = el("input", type="file", accept=".json", hidden=True, multiple=True)
        update(self._file, on_change=self._import)
        self._pick = kit.button(t("store.import"), self._pick_file, "upload", "quiet.small")
        new = kit.button(t("store.new_chat"), self._new, "plus")
        fill(
            find("#sidebar-list"),
            el("div.saved-new", new, self._temporary),
            el("div.saved-search", icon("search"), self._query),
            self._trouble,
            el("nav.saved", self._rows.root, self._note, self._more, aria_label=t("store.saved")),
            self._menu,
            el(
                "div.saved-data",
                kit.button(t("store.back_up"), actions.back_up, "download", "quiet.small"),
                self._pick,
                kit.icon_button(t("store.erase"), actions.erase, "trash-2"),
                self._file,
            ),
        )
        self._archive.changed.connect(self._on_list)
        saving.changed.connect(self._redraw)
        shell.routed.connect(self._redraw)
        dom.listen(dom.document, "keydown", self._on_key)
        tasks.spawn(self._archive.refresh())

    def _redraw(self) -> None:
        frames.request(self._draw)

    def _draw(self) -> None:
        trouble, desks = self._archive.trouble, self._saving.desks
        self._trouble.hidden = trouble is None
        fill(self._trouble, trouble and trouble.label)
        chat = desks["chat"].stage.current
        update(self._temporary, aria_pressed=str(chat.temporary).lower())
        shown = (d for kind, d in desks.items() if VIEW_OF[kind] == self._shell.current)
        current = next((desk.stage.current.id for desk in shown), "")
        if self._found is None:
            listing = self._archive.listing()
            count, empty = len(listing), t("store.empty")
            self._rows.draw([Row(s) for s in listing[: self._shown]], current, dated=True)
        else:
            count, empty = self._matches, t("store.no_matches")
            self._rows.draw(self._found, current, dated=False)
        fill(self._note, None if count or trouble else empty)
        self._more.hidden = count <= self._shown

    def _on_list(self) -> None:
        self._search(announce=False)

    def _on_query(self, _event: Event) -> None:
        self._shown = _STEP
        self._search(announce=True)

    def _show_more(self, _event: Event) -> None:
        self._shown += 2 * _STEP
        self._search(announce=False)

    def _search(self, *, announce: bool) -> None:
        if self._searching:
            self._searching.cancel()
        if self._query.value.strip():
            self._searching = tasks.spawn(self._find(self._query.value, announce))
        else:
            self._found = None
            self._redraw()

    async def _find(self, query: str, announce: bool) -> None:
        async def row(hit: Hit) -> Row:
            return Row(hit.summary, *await self._archive.passage(hit) or ())

        await asyncio.sleep(_TYPING_SECONDS)
        hits = await self._archive.search(query)
        self._found = await asyncio.gather(*map(row, hits[: self._shown]))
        self._matches = len(hits)
        self._redraw()
        if announce:
            self._app.announce(t("store.matches", count=len(hits)))

    async def _open(self, event: Event) -> None:
        event.native.preventDefault()
        summary = self._archive.summaries[event.key]
        item = next((row.item for row in self._found or () if row.summary.id == summary.id), "")
        await self._saving.show(summary.kind, summary.id, item)

    def _new(self, _event: Event) -> None:
        self._shell.go("playground")
        self._saving.desk("chat").stage.new()

    def _new_temporary(self, _event: Event) -> None:
        stage = self._saving.desk("chat").stage
        self._shell.go("playground")
        stage.open(Chat(temporary=not stage.current.temporary))
        find("#message").focus()

    def _on_key(self, event: Event) -> None:
        native = event.native
        if getattr(native, "key", "") == "k" and (native.ctrlKey or native.metaKey):
            native.preventDefault()
            if not self._query.offsetWidth:
                find("#menu").click()
            self._query.select()
            self._query.focus()

    def _pick_file(self, _event: Event) -> None:
        self._file.click()
        self._shell.close_drawer()  # which would hide an alert

    async def _import(self, event: Event) -> None:
        label = find("span", self._pick)
        fill(label, t("store.importing"))
        try:
            await self._actions.import_files(event)
        finally:
            fill(label, t("store.import"))

    def _show_menu(self, event: Event) -> None:
        self._chosen, menu = event.key, self._menu
        box = event.target.getBoundingClientRect()
        event.target.focus()  # the menu gives focus back to what had it
        menu.showPopover()
        above = box.bottom + menu.offsetHeight > js.innerHeight
        menu.style.setProperty("top", f"{box.top - menu.offsetHeight if above else box.bottom}px")
        menu.style.setProperty("left", f"{max(8, box.right - menu.offsetWidth)}px")
        menu.firstElementChild.focus()

    def _on_menu_key(self, event: Event) -> None:
        key, items = event.native.key, list[Js](self._menu.children)
        if key in ("ArrowDown", "ArrowUp") and event.native.target in items:
            event.native.preventDefault()
            step = 1 if key == "ArrowDown" else -1
            items[(items.index(event.native.target) + step) % len(items)].focus()
        elif key == "Escape":
            event.native.stopPropagation()  # it closes the menu, and not the drawer or a reply
        elif key == "Tab":
            self._menu.hidePopover()

    async def _choose(self, event: Event) -> None:
        self._menu.hidePopover()
        action, summary = event.target.value, self._archive.summaries.get(self._chosen)
        if summary is None:
            return
        if action == "rename":
            await self._actions.rename(summary)
        elif action == "delete":
            await self._actions.delete(summary)
        else:
            await self._actions.export(summary, action)
