"""The rows of the list. One that has not changed keeps its element, and focus stays in the list."""

from collections.abc import Sequence
from dataclasses import dataclass

from tertulia.browser.dom import Handler, document, el, fill, find, icon, update
from tertulia.browser.ffi import Js, js, present
from tertulia.chats.archive import Summary
from tertulia.chats.chat import new_id
from tertulia.chats.search import Snippet
from tertulia.i18n import t
from tertulia.ui import kit
from tertulia.ui.saving import VIEW_OF

_DAY = 86_400


@dataclass(frozen=True)
class Row:
    summary: Summary
    item: str = ""
    snippet: Snippet | None = None


def name_of(summary: Summary) -> str:
    return summary.name or t("store.untitled")


class Rows:
    def __init__(self, on_open: Handler, on_menu: Handler) -> None:
        self.root = el("ul")
        self._on_open, self._on_menu = on_open, on_menu
        self._nodes: dict[object, Js] = {}

    def draw(self, rows: Sequence[Row], current: str, *, dated: bool) -> None:
        midnight = js.Date.new().setHours(0, 0, 0, 0) / 1000
        nodes: dict[object, Js] = {}
        for row in rows:
            summary = row.summary
            if dated and (period := _period(midnight - summary.updated)) not in nodes:
                nodes[period] = self._nodes.get(period) or el("li.period", t(period))
            look = (summary.id, summary.name, summary.newer, row.snippet, summary.id == current)
            nodes[look] = self._nodes.get(look) or self._row(row, summary.id == current)
        if list(nodes) != list(self._nodes):
            self._nodes = nodes
            self._replace()

    def _replace(self) -> None:
        focused = document.activeElement
        row = present(focused.closest(".saved [data-key]"))
        place = list(self.root.children).index(row) if row else 0
        fill(self.root, list(self._nodes.values()))
        if row:
            rows = list(self.root.children)
            same = [new for new in rows if new.getAttribute("data-key") == row.dataset.key]
            nearest = (find(focused.localName, new) for new in [*same, *rows[place:], *rows[::-1]])
            (next(filter(None, nearest), None) or find(".saved-search input")).focus()

    def _row(self, row: Row, current: bool) -> Js:
        summary, found = row.summary, row.snippet
        name = el("span.name", name_of(summary), id=f"saved-{new_id()}", dir="auto")
        detail: object = summary.newer and el("small", t("store.newer_short"))
        if found:
            detail = el("small", found.before, el("mark", found.match), found.after, dir="auto")
        link = el("a", icon("users") if summary.kind == "room" else None, name, detail)
        update(link, href=f"#{VIEW_OF.get(summary.kind, '')}", on_click=self._on_open)
        update(link, aria_current="true" if current else None)
        menu = not summary.newer and kit.icon_button(
            t("store.actions"), self._on_menu, "ellipsis", aria_describedby=name.id
        )
        return el("li", link, menu, data_key=summary.id)


def _period(seconds_before_today: float) -> str:
    if seconds_before_today <= 0:
        return "store.today"
    if seconds_before_today <= _DAY:
        return "store.yesterday"
    return "store.last_week" if seconds_before_today <= 7 * _DAY else "store.earlier"
