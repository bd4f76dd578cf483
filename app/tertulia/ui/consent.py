"""The dialog that comes before a first download. No other host is contacted until it is answered.

It comes again when the download fails, with the reason and the other models.
"""

from collections.abc import Sequence
from urllib.parse import urlsplit

from tertulia import i18n
from tertulia.browser.device import probe
from tertulia.browser.dom import Child, Event, el, fill, find
from tertulia.browser.ffi import Js
from tertulia.errors import Problem
from tertulia.i18n import Label, t
from tertulia.models.catalog import NATIVE, STARTER
from tertulia.models.choices import Choice, rate, shortlist
from tertulia.ui import kit
from tertulia.ui.app import App, Declined
from tertulia.ui.models import facts

_START, _RETRY = "start", "retry"


async def ask(app: App, languages: Sequence[str] = (), failure: Problem | None = None) -> str:
    """The id of the model to download or load. `failure` is why the selected one did not come."""
    host, languages = app.host, languages or [i18n.language()]
    native = await host.check_native()
    rated = await rate(app.shelf, await probe(), languages, host.crashed)
    choices = shortlist(rated, host.selected, languages)
    options = [_model_option(c) for c in choices if not (failure and c.id == host.selected)]
    native_note: Child = None
    if native in ("available", "downloadable", "downloading"):
        first = (host.selected or app.shelf.default) == NATIVE
        note = el("span.hint", facts.native_state(native))
        option = _option(NATIVE, t("engine.native"), None, note, here=native == "available")
        options.insert(0 if first else len(options), option)
    else:
        native_note = el("p.hint", facts.native_state(native))

    # A failure may interrupt someone who is typing, and their Enter must not consent to anything.
    buttons = [(_RETRY, t("shell.retry"), "")] if failure else []
    group = el("fieldset.options", options, aria_label=t("models.model"), hidden=not options)
    if options:
        first_input = find("input", group)
        first_input.checked = first_input.autofocus = True
        buttons.append((_START, _action(first_input), "" if failure else "primary"))
    known = host.selected in ("", NATIVE, *(choice.id for choice in rated))
    answer = await kit.dialog(
        t("models.failed_title" if failure else "models.consent_title"),
        failure and _alert(failure.label),
        not known and _alert(t("models.unknown", id=host.selected)),
        options and el("p", t("models.failed_intro" if failure else "models.consent_intro")),
        group,
        not failure and native_note,
        el("p.hint", el("a", t("models.see_all"), href="#models", on_click=_leave)),
        buttons=[*buttons, ("", t("shell.cancel"), "quiet")],
    )
    if not answer:
        raise Declined
    return host.selected if answer == _RETRY else str(find("input:checked", group).value)


def _model_option(choice: Choice) -> Js:
    model, here = choice.entry.model, choice.entry.header is not None
    source = None if here or model.id == STARTER else urlsplit(model.files[0].url).hostname
    details = [
        facts.summary(model, t("models.from_host", host=source) if source else ""),
        choice.is_risky and facts.warning(facts.risk(choice)),
    ]
    return _option(model.id, model.name, facts.badges(choice), details, here=here)


def _option(model_id: str, name: str, badges: Child, details: Child, *, here: bool) -> Js:
    radio = el("input", type="radio", name="model", value=model_id, data_here=here, on_change=_pick)
    heading = el("span.row", el("strong", name), badges)
    return el("label.option", radio, el("span.about", heading, details))


def _alert(text: Label) -> Js:
    return el("div.alert", el("p", text), role="alert")


def _action(radio: Js) -> Label:
    return t("models.load_and_start" if radio.hasAttribute("data-here") else "models.consent")


def _pick(event: Event) -> None:
    fill(find(f"button[value={_START}] span", event.target.form), _action(event.target))


def _leave(event: Event) -> None:
    event.target.closest("dialog").close("")
