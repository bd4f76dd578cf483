"""A comparison's results: inputs down, models across. Only the cell that is new is drawn."""

from tertulia.browser import transfer
from tertulia.browser.dom import Child, Event, el, fill, icon
from tertulia.browser.ffi import Js
from tertulia.i18n import Label, number, t
from tertulia.lab import exports
from tertulia.lab.compare import Column, Comparison, Outcome
from tertulia.ui import kit

_STEP = 50
_INPUT_LENGTH = 600


def failure(name: str, why: Label) -> Js:
    return el("div.alert", icon("circle-alert"), el("p", f"{name}: ", why), role="alert")


class Results:
    def __init__(self) -> None:
        self._comparison: Comparison | None = None
        self._failures = el("div.stack")
        self._head, self._body = el("tr"), el("tbody")
        self._more = kit.button(t("store.more"), self._show_more, kind="quiet")
        self.actions = el(
            "div.row",
            el("h2.grow", t("lab.results")),
            kit.button(t("lab.as_csv"), self._export, "download", "small", value="csv"),
            kit.button(t("lab.as_json"), self._export, "download", "small", value="json"),
        )
        table = el("table", el("thead", self._head), self._body)
        frame = el("div.results", table, tabindex=0, role="region", aria_label=t("lab.results"))
        self.root = el("div.stack", self.actions, self._failures, frame, self._more, hidden=True)

    def show(self, comparison: Comparison) -> None:
        self._comparison = comparison
        comparison.advanced.connect(self._advance)
        self._draw_head()
        fill(self._body)
        self._add_rows()
        self.root.hidden = False

    def _advance(self, column: Column) -> None:
        assert self._comparison
        self._draw_head()
        row = len(column.outcomes) - 1
        if not column.failure and row < self._body.rows.length:
            cell = self._body.rows.item(row).cells.item(1 + self._comparison.columns.index(column))
            fill(cell, _outcome(column.outcomes[row]))

    def _draw_head(self) -> None:
        assert self._comparison
        columns = self._comparison.columns
        fill(self._head, el("th", t("lab.input"), scope="col"), (_heading(c) for c in columns))
        failures = [failure(c.name, c.failure) for c in columns if c.failure]
        if len(failures) != self._failures.childElementCount:
            fill(self._failures, failures)

    def _add_rows(self) -> None:
        assert self._comparison
        cases, start = self._comparison.cases, self._body.rows.length
        for n, case in enumerate(cases[start : start + _STEP], start):
            text = case.text[:_INPUT_LENGTH] + "…" * (len(case.text) > _INPUT_LENGTH)
            expected = case.expected and el("p.hint", t("lab.expects", text=case.expected))
            cells = (
                el("td", _outcome(column.outcomes[n]) if n < len(column.outcomes) else None)
                for column in self._comparison.columns
            )
            asked = el("th", el("p.said", text, dir="auto"), expected, scope="row")
            self._body.append(el("tr", asked, cells))
        self._more.hidden = start + _STEP >= len(cases)

    def _show_more(self, _event: Event) -> None:
        self._add_rows()

    def _export(self, event: Event) -> None:
        assert self._comparison
        if event.target.value == "csv":
            transfer.save("comparison.csv", exports.as_csv(self._comparison), "text/csv")
        else:
            transfer.save("comparison.json", exports.as_json(self._comparison), "application/json")


def _heading(column: Column) -> Js:
    notes = []
    if checked := column.checked:
        passed, percent = column.passed, 100 * column.passed // checked
        rate = t("lab.pass_rate", passed=passed, checked=checked, percent=percent)
        notes.append(el("span.badge.good" if passed == checked else "span.badge.warn", rate))
    if (seconds := column.median_seconds) is not None:
        notes.append(el("span.hint", t("lab.median", value=number(seconds, 2))))
    return el("th", el("p", column.name), el("div.row", notes), scope="col")


def _outcome(outcome: Outcome) -> Child:
    reply, notes = outcome.reply, []
    if outcome.passed is not None:
        good = outcome.passed
        notes.append(
            el("span.badge.good", t("lab.pass")) if good else el("span.badge.bad", t("lab.fail"))
        )
    if outcome.error is None:
        times = {"first": number(reply.first_token, 2), "total": number(outcome.seconds, 2)}
        notes.append(el("span.hint", t("lab.timing", **times, speed=number(reply.speed))))
    faults = (el("p.hint.mistake", why) for why in (outcome.error, *outcome.faults) if why)
    cut = reply.finish != "stop" and el("p.hint", t("lab.cut_short"))
    return el("p.said", reply.text, dir="auto"), el("div.row", notes), faults, cut
