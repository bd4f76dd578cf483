"""The comparison's set-up. It follows the playground's until it is edited here."""

from dataclasses import replace
from typing import get_args

from tertulia.browser.dom import Event, el
from tertulia.chats.setup import Setup
from tertulia.i18n import t
from tertulia.session.protocol import Ability
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.setup.panel import SetupPanel

_EVERY_ABILITY: frozenset[Ability] = frozenset(get_args(Ability))


class SetupEditor:
    def __init__(self, app: App) -> None:
        self._app = app
        self._edited: Setup | None = None
        self._system = el("textarea", rows=2, on_input=self._on_system)
        self._panel = SetupPanel(lambda: self.value, self._edit)
        self._reset = kit.button(t("lab.setup_reset"), self._on_reset, "refresh-cw", "small")
        note = el("p.hint", t("lab.setup_note"))
        self.root = el(
            "section.card.stack",
            el("div.row", el("h2.grow", t("lab.setup")), self._reset),
            kit.field(t("playground.system"), self._system),
            el("details", el("summary", t("lab.setup_more")), note, self._panel.root),
        )

    @property
    def value(self) -> Setup:
        return self._edited or self._app.playground_setup()

    def show(self) -> None:
        self._system.value = self.value.system
        self._reset.hidden = self._edited is None
        self._panel.draw(_EVERY_ABILITY)

    def _edit(self, setup: Setup) -> None:
        self._edited = setup
        self._reset.hidden = False

    def _on_system(self, _event: Event) -> None:
        self._edit(replace(self.value, system=self._system.value))

    def _on_reset(self, _event: Event) -> None:
        self._edited = None
        self.show()
        self._system.focus()
