"""One model's card. Its controls stay in place from state to state, so focus stays on them."""

from dataclasses import replace

from tertulia.browser.dom import Event, el, fill, find, update
from tertulia.browser.ffi import Js
from tertulia.i18n import Label, number, size, t
from tertulia.models.choices import Choice
from tertulia.models.device import Device, cache_bytes, uses_gpu
from tertulia.models.gguf import Header
from tertulia.models.settings import contexts
from tertulia.progress import Progress
from tertulia.ui import kit
from tertulia.ui.models import facts
from tertulia.ui.models.actions import Actions
from tertulia.ui.status import ProgressLine


class _Card:
    def __init__(self, actions: Actions, model_id: str, name: str) -> None:
        self.id = model_id
        self._actions = actions
        self._host = actions.app.host
        title = f"model-{model_id}"
        self._badges, self._about = el("span.badges"), el("div.about")
        self._button = kit.button("", self._on_press, aria_describedby=title)
        self._buttons = el("div.row", self._button)
        heading = el("div.row", el("h3", name, id=title), self._badges)
        self.root: Js = el(
            "section.card.model",
            el("div.model-head", el("div.about", heading, self._about), self._buttons),
            aria_labelledby=title,
            data_model=model_id,
        )

    @property
    def _running(self) -> bool:
        engine = self._host.engine
        return engine is not None and engine.info.id == self.id

    def _mark(self) -> Js | None:
        selected = self._host.selected == self.id
        update(self.root, data_selected=selected)
        if self._running:
            return facts.badge(t("models.running"), "accent")
        return facts.badge(t("models.selected"), "accent") if selected else None

    def _label_button(self, label: Label, *, primary: bool = False) -> None:
        fill(find("span", self._button), label)
        self._button.classList.toggle("primary", primary)

    async def _on_press(self, _event: Event) -> None:
        await self._actions.use(self.id)


class NativeCard(_Card):
    def draw(self) -> None:
        state = self._host.native
        fill(self._badges, self._mark())
        fill(self._about, el("p.muted", facts.native_state(state)))
        self._label_button(t("models.download" if state == "downloadable" else "models.use"))
        in_use = self._running and self._host.selected == self.id
        self._button.hidden = in_use or state in ("checking", "absent", "unavailable")


class ModelCard(_Card):
    def __init__(self, actions: Actions, choice: Choice, device: Device) -> None:
        name = choice.entry.model.name
        super().__init__(actions, choice.id, name)
        self._shelf, self._device, self._choice = actions.app.shelf, device, choice
        self._drawn: object = None
        self._progress: Progress | None = None
        self._line = ProgressLine()
        self._delete = kit.icon_button(t("models.delete", name=name), self._on_delete, "trash-2")
        self._context = kit.select((), "", self._on_setting)
        processors = [(kind, t(f"models.on_{kind}")) for kind in ("auto", "gpu", "cpu")]
        self._processor = kit.select(processors, "auto", self._on_setting)
        find("[value=gpu]", self._processor).disabled = device.gpu not in ("ready", "software")
        fields = (
            kit.field(t("models.context"), self._context, t("models.context_hint")),
            kit.field(t("models.processor"), self._processor, t("models.processor_hint")),
        )
        self._settings = el(
            "details", el("summary", t("models.settings")), el("div.halves", fields)
        )
        self._buttons.prepend(self._delete)
        self.root.append(self._line.root, self._settings)

    def advance(self, fraction: float) -> None:
        self._progress = self._progress or Progress("downloading", self._choice.entry.model.name)
        self._progress.advance(fraction)
        self._line.draw(self._progress)

    def draw(self, choice: Choice) -> None:
        self._choice, entry = choice, choice.entry
        fetching, settings = self._shelf.is_fetching(self.id), self._shelf.settings(self.id)
        state = (choice, fetching, settings, self._running, self._host.selected == self.id)
        if state == self._drawn:
            return
        self._drawn = state
        if not fetching:
            self._progress = None
            self._line.draw(None)
        paused = not (entry.header or fetching) and entry.stored > 0
        so_far = t("models.so_far", done=size(entry.stored), total=size(entry.model.bytes))
        fill(self._badges, self._mark(), facts.badges(choice))
        fill(
            self._about,
            facts.summary(entry.model),
            paused and el("span.hint", so_far),
            entry.header and choice.is_risky and facts.warning(facts.risk(choice)),
        )
        if fetching:
            self._label_button(t("shell.cancel"))
        elif entry.header:
            self._label_button(t("models.unload" if self._running else "models.use"))
        else:
            label = t("models.resume" if paused else "models.download")
            self._label_button(label, primary=choice.recommended)
        self._delete.hidden = fetching or not (entry.stored or entry.model.own)
        self._settings.hidden = entry.header is None
        if entry.header:
            self._draw_settings(entry.header)

    def _draw_settings(self, header: Header) -> None:
        settings = self._shelf.settings(self.id)
        gpu = uses_gpu(self._device, settings.device)

        def option(context: int) -> Js:
            memory = size(cache_bytes(header, context, gpu=gpu))
            label = t("models.context_option", tokens=number(context), memory=memory)
            return el("option", label, value=context)

        fill(self._context, [option(n) for n in contexts(header.trained_context, settings.context)])
        self._context.value, self._processor.value = str(settings.context), settings.device

    def _on_setting(self, _event: Event) -> None:
        chosen = {"context": int(self._context.value), "device": self._processor.value}
        self._shelf.configure(self.id, replace(self._shelf.settings(self.id), **chosen))

    async def _on_press(self, _event: Event) -> None:
        if self._shelf.is_fetching(self.id):
            await self._shelf.cancel(self.id)
        elif self._running:
            self._host.unload()
        elif await self._actions.dare(self._choice):
            await (self._actions.use if self._choice.entry.header else self._actions.fetch)(self.id)

    async def _on_delete(self, _event: Event) -> None:
        if await self._actions.delete(self._choice.entry):
            self._button.focus()
