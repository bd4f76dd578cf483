"""The context meter: tokens used, what the draft would add, and the size of the window."""

from tertulia.browser.dom import el, fill, update
from tertulia.browser.ffi import Js
from tertulia.i18n import t
from tertulia.session.protocol import Session


class Meter:
    def __init__(self) -> None:
        self._bar = el("span.meter-bar", role="meter", aria_label=t("playground.context"))
        self._used, self._draft = el("span"), el("span.meter-draft")
        self.root: Js = el("span.meter", self._bar, self._used, self._draft, hidden=True)
        self._drawn: tuple[int, int, int] | None = None

    def draw(self, session: Session | None, draft: int) -> None:
        counts = (session.context_usage, session.context_window, draft) if session else None
        if counts == self._drawn:
            return
        self._drawn = counts
        self.root.hidden = counts is None
        if counts is None:
            return
        used, size, _ = counts
        fill(self._used, t("playground.usage", used=used, size=size))
        fill(self._draft, t("playground.draft_adds", count=draft) if draft else None)
        update(self._bar, aria_valuenow=used, aria_valuemax=size)
        update(self.root, data_over=used + draft > size)
        self._bar.style.setProperty("--used", f"{used / size:.1%}")
        self._bar.style.setProperty("--with-draft", f"{(used + draft) / size:.1%}")
