"""The playground's side panel: the set-up, and the ways to take it elsewhere."""

from tertulia.browser import site, transfer
from tertulia.browser.dom import Event, Handler, el
from tertulia.browser.ffi import Js, js
from tertulia.browser.markdown import Markdown
from tertulia.chats import link
from tertulia.chats.talk import Talk
from tertulia.i18n import t
from tertulia.session.protocol import Ability
from tertulia.ui import kit, prose
from tertulia.ui.app import App
from tertulia.ui.setup.panel import SetupPanel


class Panel:
    def __init__(self, app: App, talk: Talk, on_close: Handler) -> None:
        self._app, self._talk = app, talk
        self._fields = SetupPanel(lambda: talk.chat.setup, talk.configure)
        close = kit.icon_button(t("shell.close"), on_close, "x")
        actions = el(
            "div.row",
            kit.button(t("setup.get_code"), self._show_code, "code", "small"),
            kit.button(t("setup.copy_link"), self._copy_link, "link", "small"),
        )
        self.root: Js = el(
            "aside.panel",
            el("header", el("h2", t("setup.title")), close),
            actions,
            self._fields.root,
            aria_label=t("setup.title"),
            tabindex=-1,
        )

    def draw(self, abilities: frozenset[Ability]) -> None:
        self._fields.draw(abilities)

    async def _copy_link(self, _event: Event) -> None:
        address = js.URL.new(link.to_fragment(self._talk.chat.setup), site.current().root)
        if model := self._app.host.selected:
            address.searchParams.set("model", model)
        await transfer.copy(address.href)
        self._app.toast(t("setup.link_copied"))

    async def _show_code(self, _event: Event) -> None:
        from tertulia.chats import snippets

        chat = self._talk.chat
        asked = (entry.text for entry in reversed(chat.path) if entry.role == "user")
        message = chat.draft.strip() or next(asked, "") or str(t("playground.try_explain_text"))
        given = (chat.setup, message, self._app.host.selected, site.current().root)
        markdown, body = await Markdown.load(), []
        for name, write in (("JavaScript", snippets.javascript), ("Python", snippets.python)):
            block = el("div.prose.snippet")
            prose.draw_code(markdown, block, name.lower(), write(*given))
            body += [el("h3", name), block]
        await kit.dialog(t("setup.get_code"), body, buttons=())
