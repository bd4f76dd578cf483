"""Bringing one's own model: an address to look up, or files from the disk."""

from functools import partial

from tertulia.browser import transfer
from tertulia.browser.device import probe
from tertulia.browser.dom import Event, el, fill
from tertulia.browser.ffi import Js
from tertulia.i18n import t
from tertulia.models import own
from tertulia.models.catalog import Model
from tertulia.models.choices import Choice
from tertulia.models.device import fit
from tertulia.models.shelf import Entry
from tertulia.ui import kit
from tertulia.ui.models import facts
from tertulia.ui.models.actions import Actions


class OwnForm:
    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._shelf = actions.app.shelf
        self._found: dict[str, Choice] = {}
        self._address = el(
            "input",
            inputmode="url",
            required=True,
            autocomplete="off",
            autocapitalize="off",
            spellcheck="false",
        )
        self._files = el("input", type="file", multiple=True, hidden=True, on_change=self._on_files)
        self._status, self._results = el("p.hint", role="status"), el("ul.found")
        address = kit.field(t("models.address"), self._address, t("models.address_hint"))
        self.root: Js = el(
            "div.card.stack",
            el(
                "form.look-up",
                address,
                kit.button(t("models.look_up"), None, "search"),
                on_submit=self._on_look_up,
            ),
            self._status,
            self._results,
            el(
                "div.row",
                kit.button(t("models.choose_files"), self._on_choose, "folder-open"),
                el("p.hint", t("models.files_hint")),
                self._files,
            ),
        )

    def _on_choose(self, _event: Event) -> None:
        self._files.click()

    async def _on_files(self, event: Event) -> None:
        chosen = transfer.take_files(event.target)
        files = [own.DiskFile(file.name, file.size, file.lastModified, file) for file in chosen]

        async def work() -> None:
            await self._actions.arrived(await own.add_files(self._shelf, files))

        if files:
            await self._actions.attempt(work)

    async def _on_look_up(self, _event: Event) -> None:
        await self._actions.attempt(self._look_up)

    async def _look_up(self) -> None:
        fill(self._results)
        fill(self._status, t("models.looking"))
        try:
            models, device = (
                await own.look_up(self._shelf.store, self._address.value),
                await probe(),
            )
        finally:
            fill(self._status)
        self._found = {model.id: Choice(Entry(model), fit(model, device)) for model in models}
        fill(self._status, t("models.found", count=len(models)))
        fill(self._results, [self._row(choice) for choice in self._found.values()])

    def _row(self, choice: Choice) -> Js:
        name = el("strong", choice.entry.model.name, id=f"found-{choice.id}")
        heading = el("span.row", name, facts.badges(choice))
        return el(
            "li.model-head",
            el("span.about", heading, facts.summary(choice.entry.model)),
            kit.button(t("models.download"), self._on_download, aria_describedby=name.id),
            data_key=choice.id,
        )

    async def _on_download(self, event: Event) -> None:
        choice = self._found[event.key]
        if await self._actions.dare(choice):
            await self._actions.attempt(partial(self._download, choice.entry.model))

    async def _download(self, found: Model) -> None:
        fill(self._status, t("models.looking"))
        try:
            model = await own.inspect(self._shelf.store, found)
        finally:
            fill(self._status)
        fill(self._results)  # its card takes over, just above
        self._address.focus()
        await self._shelf.add(model)
        await self._actions.arrived(model)
