"""What is said of a model, in the same words on its card and in the consent dialog."""

from tertulia.browser.dom import Child, el, icon
from tertulia.browser.ffi import Js
from tertulia.engines.host import NativeState
from tertulia.i18n import LANGUAGES, Label, size, t
from tertulia.models.catalog import STARTER, Model
from tertulia.models.choices import Choice

_LANGUAGES_SHOWN = 5


def badge(label: Label, kind: str = "") -> Js:
    return el(f"span.badge.{kind}".rstrip("."), label)


def badges(choice: Choice) -> Child:
    model = choice.entry.model
    return [
        choice.recommended and badge(t("models.recommended"), "accent"),
        choice.entry.header and badge(t("models.stored"), "good"),
        choice.fit == "slow" and badge(t("models.slow"), "warn"),
        choice.fit == "too_large" and badge(t("models.too_large_here"), "bad"),
        model.thinks and badge(t("models.thinks")),
        model.sees and badge(t("models.sees")),
    ]


def summary(model: Model, origin: str = "") -> Child:
    """Size, languages and licence, with what a person would not expect of them."""
    codes = sorted(model.languages, key=lambda code: code not in LANGUAGES)
    names = [LANGUAGES.get(code, code.upper()) for code in codes[:_LANGUAGES_SHOWN]]
    languages = ", ".join(names + ["…"] * (len(codes) > _LANGUAGES_SHOWN))
    licence = model.licence or t("models.no_licence")
    source = el("a", licence, href=model.page, target="_blank", rel="noreferrer")
    facts = [size(model.bytes), languages, source if model.page else licence, origin]
    return [
        el("span.facts", (el("span", fact) for fact in facts if fact)),
        model.id == STARTER and el("span.hint", t("models.starter_note")),
        model.limits_revenue and el("span.hint", t("models.revenue_note")),
    ]


def risk(choice: Choice) -> Label:
    key = "models.crashed_note" if choice.crashed else "models.too_large_note"
    return t(key, name=choice.entry.model.name)


def warning(text: Label) -> Js:
    return el("span.warning", icon("triangle-alert"), text)


def native_state(state: NativeState) -> Label:
    return t(f"models.native_{state}")
