"""Models that a person brings: from their disk, from a URL, or from a page of the hub.

Every file's header is read and checked before any of it is stored.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, urlsplit

from tertulia.models import address, catalog, gguf
from tertulia.models.address import HubAddress
from tertulia.models.catalog import File, Model
from tertulia.models.download import DownloadError, answer, patiently, validator
from tertulia.models.gguf import Part, UnusableError
from tertulia.models.shelf import Shelf
from tertulia.models.store import Blob, Store, Stream

MAX_PARTS = 64
MAX_LISTING_BYTES = 20_000_000

_SPLIT = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf($|\?))", re.I)


@dataclass(frozen=True)
class DiskFile:
    name: str
    bytes: int
    modified: float
    blob: Blob


async def add_files(shelf: Shelf, files: Sequence[DiskFile]) -> Model:
    """Copy one model to the shelf: its file or files, in any order, and any projector."""
    parts = []
    for file in files:
        async with shelf.store.stream(file.blob) as stream:
            parts.append((await gguf.read(file.name, file.bytes, stream.read), file))
    parts.sort(key=lambda pair: (pair[0].is_projector, pair[0].split))
    stored = [File("", f.bytes, validator=f"{f.name} {f.modified}") for _, f in parts]
    model = _describe(_model(parts[0][0].name, stored), [part for part, _ in parts])
    await shelf.add(model, [file.blob for _, file in parts])
    return model


async def look_up(store: Store, pasted: str) -> list[Model]:
    """The models at an address, smallest first. Nothing of them is downloaded yet."""
    place = address.parse(pasted)
    if isinstance(place, HubAddress):
        return _hub_models(place, await _listing(store, place))
    files = [await _measure(store, url) for url in _all_parts(place)]
    return [_model(_file_name(place), files)]


async def inspect(store: Store, found: Model) -> Model:
    """Read the headers of a model from `look_up`. The result is ready for `Shelf.add`."""
    for file in found.files:
        gguf.check_size(_file_name(file.url), file.bytes)
    return _describe(found, [await _remote_part(store, file) for file in found.files])


async def _remote_part(store: Store, file: File) -> Part:
    async with answer(store, file.url, 0) as stream:
        name = _file_name(file.url)
        return await gguf.read(name, file.bytes, lambda: patiently(file.url, stream.read()))


def _model(file_name: str, files: Sequence[File], **details: Any) -> Model:
    """The same files always get the same id, so nothing is stored twice."""
    name = re.sub(r"\.gguf$", "", _SPLIT.sub("", file_name), flags=re.I)[:100] or "GGUF"
    identity = json.dumps([file.sha256 or [file.url, file.bytes, file.validator] for file in files])
    slug = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40].strip("-") or "own"
    model_id = f"{slug}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return Model(model_id, name, tuple(files), own=True, **details)


def _describe(model: Model, parts: Sequence[Part]) -> Model:
    """Check that the parts, which are in order, make one model that can chat."""
    weights = [part for part in parts if not part.is_projector]
    if not weights:
        raise UnusableError("models.only_projector", file=parts[0].name)
    numbers, count = [part.split[0] for part in weights], weights[0].split[1]
    repeated = len(set(numbers)) < len(numbers) or len(parts) > len(weights) + 1
    if repeated or any(part.split[1] != count for part in weights):
        raise UnusableError("models.several")
    if len(weights) != count:
        raise UnusableError(
            "models.parts_missing", file=weights[0].name, have=len(weights), need=count
        )
    template, settings = weights[0].header().chat_template, weights[0].settings
    licence = settings.get("general.license.name") or settings.get("general.license")
    return replace(
        model,
        licence=model.licence or (licence if isinstance(licence, str) else ""),
        thinks="enable_thinking" in template or "<think>" in template,
        sees=len(weights) < len(parts),
    )


def _file_name(url: str) -> str:
    return unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or url


def _all_parts(name: str) -> list[str]:
    """The names of a split model's files, given any one of them."""
    split = _SPLIT.search(name)
    if not split or not 0 < int(split[1]) <= MAX_PARTS:
        return [name]
    return [_SPLIT.sub(f"-{n + 1:05}-of-{split[1]}", name) for n in range(int(split[1]))]


async def _measure(store: Store, url: str) -> File:
    async with answer(store, url, 0) as stream:
        if await patiently(url, stream.peek(len(gguf.MAGIC))) != gguf.MAGIC:
            raise UnusableError("models.not_gguf", file=_file_name(url))
        size = stream.headers.get("content-range", "").rpartition("/")[2]
        size = size if size.isdecimal() else stream.headers.get("content-length", "")
        if not size.isdecimal():
            raise DownloadError("models.no_size", url)
        return File(url, int(size), validator=validator(stream))


async def _listing(store: Store, place: HubAddress) -> Any:
    url = catalog.listing_url(place.repo, place.revision)
    async with answer(store, url) as stream:
        try:
            return json.loads(await _whole(url, stream))
        except ValueError as error:
            raise DownloadError("models.not_a_model", url) from error


async def _whole(url: str, stream: Stream) -> bytearray:
    body = bytearray()
    while len(body) < MAX_LISTING_BYTES and (piece := await patiently(url, stream.read())):
        body += piece
    return body


def _hub_models(place: HubAddress, listing: Any) -> list[Model]:
    if listing.get("gated"):
        raise UnusableError("models.gated", repo=place.repo)
    files = catalog.listed_files(place.repo, listing)
    paths = [path for path in files if path.lower().endswith(".gguf")]
    projectors = [path for path in paths if "mmproj" in path.lower()]
    projector = sorted(projectors, key=lambda path: files[path].bytes)[:1]
    card = listing.get("cardData") or {}
    models = [
        _model(
            parts[0].rpartition("/")[2],
            [files[path] for path in (*parts, *projector)],
            licence=", ".join(_strings(card.get("license_name") or card.get("license"))),
            languages=tuple(code for code in _strings(card.get("language")) if len(code) == 2),
            sees=bool(projector),
            page=f"{catalog.HUB}/{place.repo}",
        )
        for parts in _wanted(place, (path for path in paths if path not in projectors))
        if all(path in files for path in parts)
    ]
    if not models:
        narrowed = place.path or place.quantisation
        key = "models.no_such_gguf" if narrowed and paths else "models.no_gguf"
        raise UnusableError(key, repo=place.repo, file=narrowed)
    return sorted(models, key=lambda model: model.bytes)


def _wanted(place: HubAddress, paths: Iterable[str]) -> list[tuple[str, ...]]:
    """The files of each model that the address names."""
    folder = f"{place.path}/".lstrip("/")
    return sorted(
        {
            tuple(_all_parts(path))
            for path in paths
            if f"{path}/".startswith(folder) and place.quantisation.lower() in path.lower()
        }
    )


def _strings(value: object) -> list[str]:
    """A model card gives one string or a list of them."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]
