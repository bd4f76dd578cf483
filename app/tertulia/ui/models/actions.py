"""What the buttons of the models view do. Each failure gets its sentence and a Retry."""

from collections.abc import Awaitable, Callable
from functools import partial

from tertulia.errors import Problem
from tertulia.i18n import size, t
from tertulia.models.catalog import Model
from tertulia.models.choices import Choice
from tertulia.models.gguf import UnusableError
from tertulia.models.jobs import DownloadCancelledError
from tertulia.models.shelf import Entry
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.models import facts


class Actions:
    def __init__(self, app: App) -> None:
        self.app = app

    async def attempt(self, work: Callable[[], Awaitable[object]]) -> None:
        self.app.clear_alert()
        try:
            await work()
        except DownloadCancelledError:
            pass
        except UnusableError as problem:
            self.app.alert(problem)
        except Problem as problem:
            self.app.alert(problem, retry=partial(self.attempt, work))

    async def dare(self, choice: Choice) -> bool:
        """False if the person, once warned, thinks better of it."""
        if not choice.is_risky:
            return True
        return await kit.confirm(t("models.risk_title"), facts.risk(choice), t("models.go_on"))

    async def use(self, model_id: str) -> None:
        self.app.host.select(model_id)
        await self.attempt(partial(self.app.host.open, model_id))

    async def fetch(self, model_id: str) -> None:
        async def work() -> None:
            await self.app.shelf.fetch(model_id)
            await self.arrived(await self.app.shelf.get(model_id))

        await self.attempt(work)

    async def arrived(self, model: Model) -> None:
        """A person's first model is the one they mean to use."""
        self.app.toast(t("models.arrived", name=model.name))
        if await self.app.host.ready() is None:
            self.app.host.select(model.id)

    async def delete(self, entry: Entry) -> bool:
        host, model = self.app.host, entry.model
        title = t("models.delete_title", name=model.name)
        text = t("models.delete_text", size=size(entry.stored))
        if not await kit.confirm(title, text, t("models.delete_action")):
            return False
        await self.app.shelf.delete(model.id)
        if host.engine and host.engine.info.id == model.id:
            host.unload()
        if host.selected == model.id:
            host.select("")
        return True
