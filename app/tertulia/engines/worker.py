"""One wllama worker with one model in it. A worker that crashes or goes silent is ended."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from tertulia import tasks
from tertulia.browser import ffi, site
from tertulia.browser.ffi import Js, JsException
from tertulia.engines.tuning import Tuning
from tertulia.session.errors import OperationError
from tertulia.session.runtime import Prompt

SILENCE = 45
"""Seconds without a sign of life after which the worker is given up."""
_SLOW = 8  # how much longer a GPU may take to compile its shaders, or a projector to see

# Prompts arrive rendered. Those with media must still go through wllama's chat call.
_PASS_THROUGH = "{% for message in messages %}{{ message.content }}{% endfor %}"
_OFFLOADED = re.compile(r"offloaded ([1-9]\d*)/\d+ layers")


class Worker:
    def __init__(self, wllama: Js, tuning: Tuning) -> None:
        self.wllama = wllama
        self.tuning = tuning
        self.alive = True
        self.on_gpu = False
        self._silent = 0

    @classmethod
    async def start(
        cls, blobs: list[Js], tuning: Tuning, progress: Callable[[float], object]
    ) -> "Worker":
        library = await ffi.load("wllama")
        log = ffi.to_js([])
        worker = cls(library.create(f"{site.current().assets}wllama/", log), tuning)
        size, done = sum(blob.size for blob in blobs), 0

        def on_read(count: int) -> None:
            nonlocal done
            done, worker._silent = done + count, 0
            progress(min(1.0, done / size))

        options = tuning.load_options() | {"chat_template": _PASS_THROUGH, "jinja": True}
        options |= {"skip_chat_parsing": True, "warmup": False}
        try:
            with ffi.callback(on_read) as reader:
                loading = library.load(worker.wllama, ffi.to_js(blobs), ffi.to_js(options), reader)
                await worker._watched(loading, slow=True)
            # `loadModel` resolves even for a file that is no model.
            if not worker.wllama.getLoadedContextInfo().success:
                raise OperationError("engine.load_failed", detail=_last_error(log))
        except JsException as error:
            worker.end()
            raise OperationError("engine.load_failed", detail=error.message) from error
        except BaseException:
            worker.end()
            raise
        # With no usable adapter wllama runs on the CPU, and only its log tells.
        worker.on_gpu = tuning.gpu and bool(_OFFLOADED.search(log.join("\n")))
        return worker

    async def request(
        self, prompt: Prompt, options: Mapping[str, object], on_chunk: Callable[[Js], object]
    ) -> None:
        """Stream one completion. A refusal is a ValueError that holds llama.cpp's words."""

        def on_data(chunk: Js) -> None:
            self._silent = 0
            on_chunk(chunk)

        def start(signal: Js) -> Awaitable[Js]:
            body: dict[str, Any] = {**options, "stream": True}
            body |= {"abortSignal": signal, "onData": listener}
            if not prompt.media:
                call = self.wllama.createCompletion(ffi.to_js({**body, "prompt": prompt.text}))
            else:
                body["messages"] = [{"role": "user", "content": self._parts(prompt)}]
                body["stream_options"] = {"include_usage": True}
                call = self.wllama.createChatCompletion(ffi.to_js(body))
            return self._watched(call, slow=self.on_gpu or bool(prompt.media))

        try:
            with ffi.callback(on_data) as listener:
                await ffi.abortable(start)
        except JsException as error:
            if getattr(error, "type", None) == "inference_error":
                raise ValueError(error.message) from error
            self.end()
            raise OperationError("engine.crashed") from error

    def end(self) -> None:
        """Free the worker's memory. Whatever waits on it fails."""
        if self.alive:
            self.alive = False
            self.wllama.exit()

    @property
    def marker(self) -> str:
        return str(self.wllama.getLoadedContextInfo().media_marker)

    def _parts(self, prompt: Prompt) -> list[dict[str, object]]:
        first, *rest = prompt.text.split(self.marker)
        parts: list[dict[str, object]] = [{"type": "text", "text": first}]
        for media, text in zip(prompt.media, rest, strict=True):
            parts.append({"type": media.kind, "data": ffi.to_js(media.data).buffer})
            parts.append({"type": "text", "text": text})
        return parts

    async def _watched(self, call: Awaitable[Js], *, slow: bool) -> Js:
        async def watch() -> None:
            # Counts its own ticks and not the clock, so that a laptop's sleep is no silence.
            while self._silent < SILENCE * (_SLOW if slow else 1):
                await asyncio.sleep(1)
                self._silent += 1
            self.end()

        self._silent = 0
        watchdog = tasks.spawn(watch())
        try:
            return await call
        finally:
            watchdog.cancel()


def _last_error(log: Js) -> str:
    errors = [line for line in log if "error" in line or "failed" in line]
    return str(errors[0]).strip() if errors else "llama.cpp"
