"""The playground's messages, and what can be done to each."""

import asyncio
import binascii
from collections.abc import Awaitable, Callable
from time import perf_counter

from tertulia import tasks
from tertulia.browser import frames
from tertulia.browser.dom import Event, el, fill, find, icon, update
from tertulia.browser.ffi import Js
from tertulia.browser.markdown import Markdown
from tertulia.chats.chat import Entry
from tertulia.chats.talk import Talk
from tertulia.i18n import t
from tertulia.session.messages import Media
from tertulia.ui import kit, prose
from tertulia.ui.app import App
from tertulia.ui.scroller import Scroller

DRAW_EVERY, DRAW_SPARINGLY = 0.05, 0.16
"""Seconds between drawings of a stream. With no core to spare, each frame stalls the model."""

Perform = Callable[[Callable[[], Awaitable[None]]], Awaitable[None]]


def picture(image: Media) -> Js:
    data = binascii.b2a_base64(image.data, newline=False).decode()
    return el("img.picture", src=f"data:{image.mime};base64,{data}", alt=t("playground.image"))


class Transcript:
    def __init__(self, app: App, talk: Talk, perform: Perform) -> None:
        """`perform` runs a turn, and offers to try it again if it fails."""
        self._app, self._talk, self._perform = app, talk, perform
        self.scroller: Scroller[Entry] = Scroller(t("playground.transcript"), self._render)
        self._markdown: Markdown | None = None
        self._loading: asyncio.Task[None] | None = None
        self._forgotten: set[str] = set()
        self._unsaved: dict[str, str] = {}
        """Edits that were left, by entry: a stray Escape must not lose one."""
        self._live: Entry | None = None
        self._stream: prose.Stream | None = None
        self._drawn_calls = self._drawn_thought = 0
        self._drawn_at = 0.0
        self._due = False

    def prepare(self) -> None:
        """Fetch the Markdown library. Until it is here, replies are drawn as plain text."""
        self._loading = self._loading or tasks.spawn(self._load_markdown())

    def reset(self) -> None:
        """Show the chat that is now open."""
        self._live = self._stream = None
        self.scroller.reset(self._talk.chat.path)

    def entry_changed(self, entry: Entry) -> None:
        if entry.state == "writing":
            self._live = entry
            if not self._due:
                self._due = True
                every = DRAW_SPARINGLY if self._app.host.takes_every_core else DRAW_EVERY
                wait = self._drawn_at + every - perf_counter()
                if wait > 0:
                    asyncio.get_event_loop().call_later(wait, frames.request, self._draw_live)
                else:
                    frames.request(self._draw_live)
        elif entry is self._live:
            self._live = self._stream = None
            self._drawn_at = 0.0
            if (node := self.scroller.node(entry)) is not None:
                self._fill(node, entry)
            self._app.announce(entry.text)
        else:
            self.scroller.redraw(entry)

    def mark_forgotten(self) -> None:
        forgotten = {entry.id for entry in self._talk.memory.forgotten}
        changed, self._forgotten = forgotten ^ self._forgotten, forgotten
        for entry in self.scroller.visible:
            if entry.id in changed and (node := self.scroller.node(entry)) is not None:
                self._fill_footer(node, entry)

    async def _load_markdown(self) -> None:
        self._markdown = await Markdown.load()
        for entry in self.scroller.visible:
            if entry.role == "assistant" and (node := self.scroller.node(entry)) is not None:
                self._fill(node, entry)

    def _render(self, entry: Entry) -> Js:
        if entry.role == "break":
            offer = kit.button(t("playground.carry_over"), self._carry_over, kind="small")
            text = t("playground.carried") if entry.carried else t("playground.break")
            parts = (el("span", text), not entry.carried and offer, self._alternatives(entry))
            return el("div.break", parts, data_key=entry.id)
        speaker = (
            t("playground.you") if entry.role == "user" else entry.model or t("playground.model")
        )
        parts = (el("div.extras"), el("div.text", data_text=True), el("footer"))
        node = el("article.message", parts, data_role=entry.role, data_key=entry.id)
        update(node, aria_label=speaker)
        self._fill(node, entry)
        return node

    def _fill(self, node: Js, entry: Entry) -> None:
        writing, words = entry.state == "writing", find("[data-text]", node)
        self._fill_extras(node, entry)
        markdown = None
        if entry.role == "assistant" and not entry.verbatim:
            self.prepare()
            markdown = self._markdown
        words.classList.toggle("mono", entry.verbatim)
        words.classList.toggle("prose", markdown is not None)
        if writing:
            self._stream = None
        if markdown is None:
            fill(words, entry.text)
        elif writing:
            self._stream = prose.Stream(markdown, words)
            self._stream.draw(entry.text)
        else:
            prose.draw(markdown, words, entry.text)
        self._fill_footer(node, entry)
        update(node, aria_busy="true" if writing else None)

    def _fill_extras(self, node: Js, entry: Entry) -> None:
        extras = find(".extras", node)
        unfolded = find("details[open]", extras) is not None
        thought = entry.thought and el(
            "details.thought",
            el("summary", t("playground.reasoning")),
            el("p", entry.thought),
            open=unfolded,
        )
        calls = (
            el(
                "p.call",
                icon("wrench"),
                el("code", f"{call.name} {call.arguments} → {call.result}"),
            )
            for call in entry.calls
        )
        fill(extras, [picture(image) for image in entry.images], calls, thought or None)
        if entry.state == "writing":
            self._drawn_calls, self._drawn_thought = len(entry.calls), len(entry.thought)

    def _fill_footer(self, node: Js, entry: Entry) -> None:
        footer, forgotten = find("footer", node), entry.id in self._forgotten
        update(node, data_forgotten=forgotten)
        if entry.state == "writing":
            return
        reply = entry.role == "assistant"
        actions = el(
            "span.actions",
            kit.icon_button(t("shell.copy"), self._copy, "copy"),
            kit.icon_button(t("playground.edit"), self._edit, "pencil"),
            reply and kit.icon_button(t("playground.regenerate"), self._regenerate, "refresh-cw"),
            reply and kit.icon_button(t("playground.branch"), self._branch, "git-branch"),
        )
        timing = entry.first_token > 0 and el(
            "span.timing",
            t("playground.first_token", seconds=entry.first_token),
            entry.speed > 0 and [" · ", t("playground.speed", speed=entry.speed)],
            title=entry.model,
        )
        state = entry.state != "whole" and el("span.badge.warn", t(f"playground.{entry.state}"))
        unseen = forgotten and el("span.unseen", icon("eye-off"), t("playground.forgotten"))
        fill(footer, self._alternatives(entry), actions, timing, state, unseen)

    def _alternatives(self, entry: Entry) -> Js | None:
        siblings = self._talk.chat.children(entry.parent)
        if len(siblings) < 2 or entry not in siblings:
            return None
        at, count = siblings.index(entry), len(siblings)
        return el(
            "span.alternatives",
            kit.icon_button(
                t("playground.previous"), self._switch, "chevron-left", value=-1, disabled=not at
            ),
            f"{at + 1}/{count}",
            kit.icon_button(
                t("playground.next"),
                self._switch,
                "chevron-right",
                value=1,
                disabled=at + 1 == count,
            ),
        )

    def _draw_live(self) -> None:
        self._due = False
        entry = self._live
        if entry is None or (node := self.scroller.node(entry)) is None:
            return
        if entry.text or entry.thought:
            self._drawn_at = perf_counter()
        if len(entry.calls) != self._drawn_calls or (entry.thought and not self._drawn_thought):
            self._fill_extras(node, entry)
        elif len(entry.thought) > self._drawn_thought:
            find(".thought p", node).append(entry.thought[self._drawn_thought :])
            self._drawn_thought = len(entry.thought)
        if self._stream:
            self._stream.draw(entry.text)
        else:
            fill(find("[data-text]", node), entry.text)

    def _entry(self, event: Event) -> Entry:
        return self._talk.chat.entries[event.key]

    def _carry_over(self, event: Event) -> None:
        self._talk.carry_over(self._entry(event))
        find("#message").focus()

    async def _copy(self, event: Event) -> None:
        await prose.copy(event.target, self._entry(event).text)

    async def _edit(self, event: Event) -> None:
        entry = self._entry(event)
        box = el("textarea", rows=8, required=not entry.images, autofocus=True)
        box.value = self._unsaved.pop(entry.id, entry.text)
        action = t("playground.resend") if entry.role == "user" else t("playground.save")
        body = kit.field(t("playground.new_text"), box, t("playground.edit_hint"))
        buttons = [("save", action, "primary"), ("", t("shell.cancel"), "")]
        if await kit.dialog(t("playground.edit"), body, buttons=buttons):
            await self._perform(lambda: self._talk.edit(entry, box.value))
        else:
            self._unsaved[entry.id] = box.value

    async def _regenerate(self, event: Event) -> None:
        entry = self._entry(event)
        await self._perform(lambda: self._talk.regenerate(entry))

    async def _branch(self, event: Event) -> None:
        await self._talk.branch(self._entry(event))
        find("#message").focus()

    async def _switch(self, event: Event) -> None:
        entry, step = self._entry(event), event.target.value
        siblings = self._talk.chat.children(entry.parent)
        other = siblings[siblings.index(entry) + int(step)]
        await self._talk.follow(other)
        self.scroller.show(self._talk.chat.path)
        if (node := self.scroller.node(other)) is not None:
            same = find(f".alternatives [value='{step}']:enabled", node)
            (same or find(".alternatives :enabled", node)).focus()
