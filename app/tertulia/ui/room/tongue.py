"""Says when the chosen model does not speak the room's language, and offers one that does."""

from tertulia import tasks
from tertulia.browser.device import probe
from tertulia.browser.dom import Event, el, fill, icon
from tertulia.browser.ffi import Js
from tertulia.i18n import LANGUAGES, size, t
from tertulia.models.device import recommend, speaks
from tertulia.room.current import Rooms
from tertulia.ui import kit
from tertulia.ui.app import App


class Tongue:
    def __init__(self, app: App, rooms: Rooms) -> None:
        self.root: Js = el("div.room-notice", role="status")
        self._app, self._rooms = app, rooms
        self._checked = ("", "")

    def draw(self) -> None:
        wanted = self._app.host.selected, self._rooms.current.language
        if wanted != self._checked:
            self._checked = wanted
            fill(self.root)
            tasks.spawn(self._check(*wanted))

    async def _check(self, model_id: str, language: str) -> None:
        models = await self._app.shelf.models()
        chosen = next((model for model in models if model.id == model_id), None)
        if chosen is None or speaks(chosen, [language]):
            return
        better = recommend(models, await probe(), [language], self._app.shelf.default)
        if self._checked != (model_id, language):
            return
        offer = t("room.use_model", model=better.name, size=size(better.bytes))
        fill(
            self.root,
            icon("languages"),
            el("p", t("room.unspoken", model=chosen.name, language=LANGUAGES[language])),
            speaks(better, [language])
            and kit.button(offer, self._use, kind="small", data_key=better.id),
            speaks(chosen, ["en"])
            and kit.button(t("room.use_english"), self._to_english, kind="small"),
        )

    async def _use(self, event: Event) -> None:
        self._app.host.select(event.key)
        await self._app.engine([self._rooms.current.language])

    def _to_english(self, _event: Event) -> None:
        self._rooms.new(self._rooms.current.cast, "en")
