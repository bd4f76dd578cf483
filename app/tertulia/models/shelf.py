"""The models that are on offer or on this device.

A model can be opened only when its record has a header and every file has its full size. Only the
tab that holds a model's lock writes its files; the others wait and show its progress. A stored
model stays as it is when a later catalog pins other files, or drops it.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from tertulia.errors import Problem
from tertulia.i18n import size
from tertulia.models import gguf, records, settings
from tertulia.models.catalog import Model
from tertulia.models.download import download
from tertulia.models.gguf import Header
from tertulia.models.jobs import Job, Progress
from tertulia.models.records import Record, file_names
from tertulia.models.settings import ModelSettings
from tertulia.models.store import Blob, Store, StoreFullError
from tertulia.preferences import Preferences
from tertulia.signals import Signal

_WATCH_SECONDS = 0.5
_LOCK_SECONDS = 3.0


@dataclass(frozen=True)
class Weights:
    model: Model
    header: Header
    blobs: list[Blob]


@dataclass(frozen=True)
class Entry:
    """A model, and how much of it is here."""

    model: Model
    stored: int = 0
    header: Header | None = None
    """Present when the model is ready to open."""


class Shelf:
    def __init__(
        self,
        store: Store,
        offered: Sequence[Model],
        preferences: Preferences,
        *,
        mobile: bool = False,
        default: str = "",
    ) -> None:
        self.store = store
        self.default = default
        """The id of the model that this site prefers, if any."""
        self.changed: Signal[[]] = Signal()
        """A download began or ended, a model came or went, or its settings changed."""
        self.progressed: Signal[[str, int, int]] = Signal()
        """A model's id, its bytes done and its bytes in all."""
        self._offered = {model.id: model for model in offered}
        self._preferences = preferences
        self._context = settings.MOBILE_CONTEXT if mobile else settings.DEFAULT_CONTEXT
        self._trained_contexts: dict[str, int] = {}
        self._jobs: dict[str, Job] = {}
        store.changed_elsewhere.connect(self.changed.emit)

    async def entries(self) -> list[Entry]:
        sizes = await self.store.sizes()
        entries = {model.id: Entry(model) for model in self._offered.values()}
        for name in sorted(sizes):
            if name.endswith(records.SUFFIX):
                with suppress(Problem):
                    if record := records.decode(await self.store.read_text(name)):
                        entries[record.model.id] = self._entry(record, sizes)
        return list(entries.values())

    async def entry(self, model_id: str) -> Entry:
        for entry in await self.entries():
            if entry.model.id == model_id:
                return entry
        raise Problem("models.unknown", id=model_id)

    async def models(self) -> list[Model]:
        return [entry.model for entry in await self.entries()]

    async def get(self, model_id: str) -> Model:
        return (await self.entry(model_id)).model

    async def has(self, model_id: str) -> bool:
        return any(e.model.id == model_id and e.header for e in await self.entries())

    async def open(self, model_id: str) -> Weights:
        entry = await self.entry(model_id)
        if entry.header is None:
            raise Problem("models.not_stored", name=entry.model.name)
        blobs = [await self.store.blob(name) for name in file_names(entry.model)]
        return Weights(entry.model, entry.header, blobs)

    def settings(self, model_id: str) -> ModelSettings:
        """The context is never longer than a stored model was trained for."""
        chosen = settings.load(self._preferences, model_id, self._context)
        limit = self._trained_contexts.get(model_id) or chosen.context
        return replace(chosen, context=min(chosen.context, limit))

    def configure(self, model_id: str, chosen: ModelSettings) -> None:
        settings.save(self._preferences, model_id, chosen)
        self._tell()

    def is_fetching(self, model_id: str) -> bool:
        return model_id in self._jobs and not self._jobs[model_id].task.done()

    async def fetch(self, model_id: str, progress: Progress = lambda done, total: None) -> None:
        """Download what is missing of a model. Cancelling keeps what has arrived."""
        entry = await self.entry(model_id)
        if entry.header is None:
            await self.add(entry.model, progress=progress)

    async def add(
        self,
        model: Model,
        blobs: Sequence[Blob] = (),
        progress: Progress = lambda done, total: None,
    ) -> None:
        """Store a model: from `blobs`, one for each file, or else from its files' addresses."""
        if not self.is_fetching(model.id):
            self._jobs[model.id] = Job(partial(self._store, model, blobs))
            self._jobs[model.id].task.add_done_callback(lambda _: self._tell())
        await self._jobs[model.id].join(progress)

    async def cancel(self, model_id: str) -> None:
        if job := self._jobs.get(model_id):
            await job.cancel()

    async def delete(self, model_id: str) -> None:
        await self.cancel(model_id)
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(_LOCK_SECONDS):
                    await stack.enter_async_context(self.store.lock(model_id))
            except TimeoutError as error:
                raise Problem("models.busy") from error
            if record := await self._record(model_id):
                await self._remove(record.model)
        settings.save(self._preferences, model_id, None)
        self._tell()

    def _entry(self, record: Record, sizes: dict[str, int]) -> Entry:
        stored = record.model
        found = [sizes.get(name, 0) for name in file_names(stored)]
        model = self._offered.get(stored.id, stored)
        if record.header and found == [file.bytes for file in stored.files]:
            self._trained_contexts[model.id] = record.header.trained_context
            return Entry(model if _same_files(model, stored) else stored, sum(found), record.header)
        return Entry(model, sum(found))

    async def _record(self, model_id: str) -> Record | None:
        return records.decode(await self.store.read_text(model_id + records.SUFFIX))

    async def _write(self, record: Record) -> None:
        await self.store.write_text(record.model.id + records.SUFFIX, records.encode(record))

    async def _remove(self, model: Model) -> None:
        for name in (*file_names(model), model.id + records.SUFFIX):
            await self.store.remove(name)

    def _tell(self) -> None:
        self.changed.emit()
        self.store.announce()

    async def _stored(self, model: Model) -> int:
        sizes = await self.store.sizes()
        return sum(sizes.get(name, 0) for name in file_names(model))

    async def _store(self, model: Model, blobs: Sequence[Blob], progress: Progress) -> None:
        def report(done: int) -> None:
            progress(done, model.bytes)
            self.progressed.emit(model.id, done, model.bytes)

        self.changed.emit()
        async with self._turn(model, report):
            if await self.has(model.id):
                return
            if not blobs and not all(file.url for file in model.files):
                raise Problem("models.add_again", name=model.name)
            earlier = await self._record(model.id)
            if earlier and not _same_files(earlier.model, model):
                await self._remove(earlier.model)
            needed = model.bytes - await self._stored(model)
            if not await self.store.has_room(needed):
                raise Problem("models.no_room", needed=size(needed))
            self.store.protect()
            try:
                await self._fill(model, blobs, report)
            except StoreFullError as error:
                await self._remove(model)
                raise Problem("models.no_room", needed=size(model.bytes)) from error
            except BaseException:
                if blobs or not (model.own or await self._stored(model)):
                    await self._remove(model)  # there is nothing to resume
                raise

    async def _fill(
        self, model: Model, blobs: Sequence[Blob], report: Callable[[int], None]
    ) -> None:
        await self._write(Record(model))
        self._tell()
        report(await self._stored(model))
        names, before = file_names(model), 0

        def report_file(done: int) -> None:
            report(before + done)

        for index, (file, name) in enumerate(zip(model.files, names, strict=True)):
            if blobs:
                await self._copy(blobs[index], name, report_file)
            else:
                await download(self.store, file, name, report_file)
            before += file.bytes
        report(model.bytes)
        async with self.store.stream(await self.store.blob(names[0])) as stream:
            first = await gguf.read(model.name, model.files[0].bytes, stream.read)
        await self._write(Record(model, first.header()))

    async def _copy(self, blob: Blob, name: str, report: Callable[[int], None]) -> None:
        await self.store.remove(name)
        async with self.store.sink(name) as sink, self.store.stream(blob) as stream:
            while await sink.pour(stream):
                report(sink.size)

    @asynccontextmanager
    async def _turn(self, model: Model, report: Callable[[int], None]) -> AsyncIterator[None]:
        """Hold the model's lock. While another tab has it, report how far that tab has come."""

        async def watch() -> None:
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                report(await self._stored(model))

        watching = asyncio.ensure_future(watch())
        try:
            async with self.store.lock(model.id):
                watching.cancel()
                yield
        finally:
            watching.cancel()


def _same_files(one: Model, other: Model) -> bool:
    """Whether the bytes are the same, wherever they come from."""
    return [replace(f, url="") for f in one.files] == [replace(f, url="") for f in other.files]
