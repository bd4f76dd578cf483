"""From weights on disk to a local engine, on the GPU or the CPU.

Left to choose, the GPU is tried once for each model: it is kept if its output is right and the CPU
is no faster. The verdict is remembered, and a GPU that fails later is given up. On the CPU, the
first loads of a model each time one count of threads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from time import perf_counter
from typing import Any

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException
from tertulia.engines.tuning import CONVERSATIONS, ThreadSearch, tune
from tertulia.engines.wllama import WllamaRuntime
from tertulia.engines.worker import Worker
from tertulia.models.device import Device
from tertulia.models.settings import ModelSettings
from tertulia.models.shelf import Weights
from tertulia.preferences import Preferences
from tertulia.session.errors import NotSupportedError, OperationError
from tertulia.session.local import LocalEngine
from tertulia.session.model import LocalModel
from tertulia.session.protocol import LOCAL_ABILITIES, EngineInfo
from tertulia.session.runtime import Prompt
from tertulia.session.template import ChatTemplate, Render

FAST_ENOUGH = 30
"""Tokens a second from which a GPU is kept without loading the model again to compare."""

_COUNTING, _COUNTED = "1, 2, 3, 4, 5,", "6"
_CLOCK_TICK = 0.001  # seconds, in the coarsest browser


class Loader:
    def __init__(
        self,
        weights: Weights,
        settings: ModelSettings,
        device: Device,
        preferences: Preferences,
        progress: Callable[[float | None], object],
    ) -> None:
        """`progress` hears each load, a reload after a crash too, and then None."""
        self._weights = weights
        self._settings = settings
        self._device = device
        self._preferences = preferences
        self._progress = progress
        self._verdict = f"gpu-works:{device.gpu_name}:{weights.model.id}"
        self._threads = ThreadSearch(device, preferences, weights.model.id)

    async def load(self) -> tuple[LocalEngine, WllamaRuntime]:
        model, header = self._weights.model, self._weights.header
        worker = await self._choose()
        runtime = WllamaRuntime(worker, self._restart, header.eos)
        try:
            render = await self._renderer(adds_bos=worker.wllama.mustAddBosToken())
            template = ChatTemplate(render, header.control_tokens, runtime.marker)
        except BaseException:
            runtime.close()
            raise
        abilities = set(LOCAL_ABILITIES)
        if worker.wllama.supportInputModality("image"):
            abilities.add("image")
        if "enable_thinking" in header.chat_template:
            abilities.add("think")
        threads = int(worker.wllama.getNumThreads())

        def describe() -> EngineInfo:
            now = runtime.worker
            return EngineInfo(
                model.id,
                model.name,
                "gpu" if now.on_gpu else "cpu",
                threads if now is worker else now.tuning.threads,
                tuple(model.languages),
                frozenset(abilities),
            )

        local = LocalModel(
            runtime, template, worker.tuning.window, model.sampling, rewinds=not header.hybrid
        )
        return LocalEngine(local, describe), runtime

    async def _choose(self) -> Worker:
        wish, adapter = self._settings.device, self._device.gpu
        works = self._preferences.get(self._verdict)
        if wish == "gpu" and adapter in ("ready", "software"):
            return await self._start_gpu() or await self._start(gpu=False)
        if wish == "cpu" or adapter != "ready" or works is False:
            return await self._start_cpu()
        if works:
            return await self._start_gpu() or await self._start(gpu=False)
        return await self._try_both()

    async def _try_both(self) -> Worker:
        gpu = await self._start_gpu()
        trial = await _trial(gpu) if gpu else _Trial()
        gpu_speed = trial.speed if trial.right else 0.0
        if gpu and gpu_speed >= FAST_ENOUGH:
            self._preferences.set(self._verdict, True)
            return gpu
        if gpu:
            gpu.end()
        cpu = await self._start(gpu=False)
        better = gpu_speed > 0 and gpu_speed > (await _trial(cpu)).speed
        self._preferences.set(self._verdict, better)
        if not better:
            return cpu
        cpu.end()
        return await self._start(gpu=True)

    async def _start_cpu(self) -> Worker:
        untried = self._threads.untried
        worker = await self._start(gpu=False, threads=untried)
        if untried:
            self._threads.record(untried, (await _trial(worker)).speed)
            if self._threads.best != untried:
                worker.end()
                return await self._start(gpu=False)
        return worker

    async def _start_gpu(self) -> Worker | None:
        try:
            worker = await self._start(gpu=True)
        except OperationError:
            return None
        if worker.on_gpu:
            return worker
        worker.end()  # it fell back to the CPU, with settings meant for a GPU
        return None

    async def _restart(self, dead: Worker) -> Worker:
        if dead.on_gpu and self._settings.device == "auto":
            self._preferences.set(self._verdict, False)
        return await self._start(gpu=False) if dead.on_gpu else await self._choose()

    async def _start(self, *, gpu: bool, threads: int | None = None) -> Worker:
        header, size = self._weights.header, self._weights.model.bytes
        tuning = tune(header, size, self._settings.context, threads or self._threads.best, gpu=gpu)
        self._progress(0.0)
        try:
            return await Worker.start(list(self._weights.blobs), tuning, self._progress)
        finally:
            self._progress(None)

    async def _renderer(self, *, adds_bos: bool) -> Render:
        header, library = self._weights.header, await ffi.load("wllama")
        try:
            template = library.Template.new(header.chat_template)
        except JsException as error:
            raise NotSupportedError("session.template", detail=error.message) from error

        def render(variables: dict[str, Any]) -> str:
            variables |= {"bos_token": header.bos, "eos_token": header.eos}
            try:
                text: str = template.render(ffi.json_to_js(variables))
            except JsException as error:
                raise ValueError(error.message) from error
            return text.removeprefix(header.bos) if adds_bos else text

        return render


@dataclass(frozen=True)
class _Trial:
    speed: float = 0.0
    """Tokens a second; 0 if the worker failed."""
    right: bool = False


async def _trial(worker: Worker) -> _Trial:
    """Count on from five. A quick step is taken, as many wait for code to be compiled."""
    texts: list[str] = []
    times: list[float] = []

    def on_chunk(chunk: Js) -> None:
        if text := chunk.choices[0].text:
            texts.append(text)
            times.append(perf_counter())

    options = {"max_tokens": 12, "temperature": 0, "ignore_eos": True, "id_slot": CONVERSATIONS}
    try:
        await worker.request(Prompt(_COUNTING), options, on_chunk)
    except (ValueError, OperationError):
        return _Trial()
    except BaseException:
        worker.end()
        raise
    steps = sorted(after - before for before, after in pairwise(times))
    if not steps:
        return _Trial()
    step = max(steps[len(steps) // 4], _CLOCK_TICK)
    return _Trial(1 / step, "".join(texts).strip().startswith(_COUNTED))
