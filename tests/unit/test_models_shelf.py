import asyncio
import json
from pathlib import Path

import pytest

import ggufs
from local_store import LocalStore, Remembered
from mock_hub import Hub
from tertulia.errors import Problem
from tertulia.models import catalog, download, own
from tertulia.models.jobs import DownloadCancelledError
from tertulia.models.settings import ModelSettings
from tertulia.models.shelf import Shelf

FIXTURES = Path(__file__).parent.parent / "fixtures"
run = asyncio.run


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return ggufs.model(tmp_path_factory.mktemp("gguf") / "m.gguf")[0].read_bytes()


@pytest.fixture
def hub():
    with Hub().running() as running:
        yield running


@pytest.fixture
def store(hub):
    return LocalStore(hub)


def shelf_of(store, *entries, **options):
    return Shelf(store, catalog.offered("", None, {"model": entries}), Remembered(), **options)


@pytest.fixture
def shelf(hub, store, data):
    return shelf_of(store, hub.offer("tiny", data))


def refusal(work):
    with pytest.raises(Problem) as raised:
        run(work)
    assert str(raised.value)
    return raised.value.key


def stored(shelf, model_id="tiny"):
    return b"".join(run(shelf.open(model_id)).blobs)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("piece", [1 << 20, 997])
def test_a_download_reports_progress_and_happens_once(shelf, store, hub, data, piece):
    store.piece, seen = piece, []
    assert refusal(shelf.open("tiny")) == "models.not_stored"
    assert not hub.requests
    run(shelf.fetch("tiny", lambda *progress: seen.append(progress)))
    run(shelf.fetch("tiny"))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == ((0, len(data)), (len(data), len(data)))
    assert (stored(shelf), hub.starts, store.asked_for_protection) == (data, [0], True)


def test_a_broken_connection_is_taken_up_while_it_gets_further(shelf, hub, data):
    hub.faults = [("cut", 1000), ("cut", 2000), ("cut", 0)]
    assert refusal(shelf.fetch("tiny")) == "models.broken_off"
    assert (run(shelf.has("tiny")), run(shelf.entry("tiny")).stored) == (False, 3000)
    run(shelf.fetch("tiny"))
    assert (stored(shelf), hub.starts) == (data, [0, 1000, 3000, 3000])


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        (401, "models.refused"),
        (403, "models.refused"),
        (404, "models.not_found"),
        (429, "models.rate_limited"),
        (503, "models.server_error"),
        (("body", b"<html>Sign in to this network</html>"), "models.not_a_model"),
        (("body", b""), "models.not_a_model"),
    ],
)
def test_a_refusal_leaves_nothing_new_and_loses_nothing(shelf, store, hub, data, fault, key):
    hub.faults = [fault, ("cut", 1000), fault]
    assert (refusal(shelf.fetch("tiny")), store.files) == (key, {})
    assert refusal(shelf.fetch("tiny")) == key
    run(shelf.fetch("tiny"))
    assert (stored(shelf), hub.starts[-1]) == (data, 1000)


def test_wrong_bytes_are_never_kept(shelf, store, hub, data):
    for faults in (["flip"], [("body", data + b"more")], [("cut", 1000), 416]):
        hub.faults = faults
        assert (refusal(shelf.fetch("tiny")), store.files) == ("models.damaged", {})


def test_wrong_bytes_from_an_earlier_visit_cost_no_further_retry(shelf, hub, data):
    hub.faults = [("body", b"GGUF but not this one"), 503]
    assert refusal(shelf.fetch("tiny")) == "models.server_error"
    run(shelf.fetch("tiny"))
    assert stored(shelf) == data


def test_a_server_without_ranges_sends_the_whole_again(shelf, hub, data):
    hub.faults = [("cut", 1000), "no-ranges"]
    run(shelf.fetch("tiny"))
    assert stored(shelf) == data


def test_a_stall_is_noticed(shelf, hub, monkeypatch):
    monkeypatch.setattr(download, "STALL_SECONDS", 1)
    hub.faults = [("stall", 1000)]

    async def fetch():
        try:
            await shelf.fetch("tiny")
        finally:
            hub.resume.set()

    assert refusal(fetch()) == "models.stalled"


def test_a_download_goes_on_while_anyone_waits_for_it(shelf, store, hub):
    hub.faults = [("stall", 1000)]

    async def scenario():
        first, second, third = (asyncio.ensure_future(shelf.fetch("tiny")) for _ in range(3))
        await until(lambda: store.files.get("tiny.0.gguf"))
        first.cancel()
        await asyncio.wait([first])
        assert shelf.is_fetching("tiny")
        await shelf.cancel("tiny")
        ends = await asyncio.gather(second, third, return_exceptions=True)
        hub.resume.set()
        return [type(end) for end in ends]

    assert run(scenario()) == [DownloadCancelledError] * 2
    assert (hub.starts, run(shelf.entry("tiny")).stored) == ([0], 1000)


def test_too_little_room_is_refused_first_and_leaves_no_debris(shelf, store, hub, data):
    store.quota = len(data) - 1
    assert (refusal(shelf.fetch("tiny")), hub.requests) == ("models.no_room", [])
    store.quota = len(data) + 10  # enough for the check, but not for the record too
    assert (refusal(shelf.fetch("tiny")), store.files) == ("models.no_room", {})


def test_a_file_that_shrank_is_not_opened_but_mended(shelf, store, hub, data):
    run(shelf.fetch("tiny"))
    store.files["tiny.0.gguf"] = data[:500]
    assert not run(shelf.has("tiny"))
    run(shelf.fetch("tiny"))
    assert (stored(shelf), hub.starts) == (data, [0, 500])


def test_a_stored_model_outlives_its_catalog_entry(shelf, store, hub, data):
    run(shelf.fetch("tiny"))
    assert stored(shelf_of(store, hub.offer("tiny", data + b"v2"))) == data
    later = shelf_of(store)
    assert stored(later) == data
    run(later.delete("tiny"))
    assert (store.files, refusal(later.get("tiny"))) == ({}, "models.unknown")


def test_a_record_of_version_1_opens_whole(store):
    store.files = {"old.json": (FIXTURES / "model-v1.json").read_bytes()}
    store.files |= {"old.0.gguf": b"weights", "old.1.gguf": b"eyes"}
    weights = run(shelf_of(store).open("old"))
    assert weights.blobs == [b"weights", b"eyes"]
    model, header = weights.model, weights.header
    assert (model.name, model.languages, model.sees, model.own) == ("Öld", ("en", "ja"), True, True)
    assert (model.sampling, model.files[1].validator) == ({"top_k": 50}, '"tag"')
    assert (header.cache_values, header.hybrid, header.control_tokens) == (6144, True, ("<a>",))


def test_a_newer_record_is_left_untouched(shelf, store):
    before = {"tiny.json": json.dumps({"version": 2}).encode(), "tiny.0.gguf": b"theirs"}
    store.files = dict(before)
    assert refusal(shelf.fetch("tiny")) == refusal(shelf.delete("tiny")) == "models.newer"
    assert store.files == before


def test_settings_have_defaults_and_stay_within_the_model(shelf, store):
    assert shelf.settings("tiny") == ModelSettings(4096, "auto")
    assert shelf_of(store, mobile=True).settings("tiny").context == 2048
    shelf.configure("tiny", ModelSettings(32768, "cpu"))
    run(shelf.fetch("tiny"))
    run(shelf.open("tiny"))
    assert shelf.settings("tiny") == ModelSettings(4096, "cpu")


def on_disk(*paths):
    return [own.DiskFile(p.name, p.stat().st_size, 0, p.read_bytes()) for p in paths]


def test_split_files_and_a_projector_may_come_in_any_order(shelf, tmp_path):
    parts = ggufs.model(tmp_path / "Mein Modell.gguf", tensors_per_file=8)
    files = [*parts, ggufs.projector(tmp_path / "eyes.gguf")]
    model = run(own.add_files(shelf, on_disk(*reversed(files))))
    assert (model.name, model.sees, model.licence, len(parts)) == ("Mein Modell", True, "mit", 3)
    assert run(shelf.open(model.id)).blobs == [path.read_bytes() for path in files]
    assert run(own.add_files(shelf, on_disk(*files))).id == model.id


def test_files_that_make_no_single_model_are_refused(shelf, store, tmp_path):
    parts = ggufs.model(tmp_path / "split.gguf", tensors_per_file=8)
    whole, eyes = ggufs.model(tmp_path / "m.gguf")[0], ggufs.projector(tmp_path / "p.gguf")
    for paths, key in [
        (parts[1:], "models.parts_missing"),
        ([whole, whole], "models.several"),
        ([whole, *parts[1:]], "models.several"),
        ([eyes], "models.only_projector"),
    ]:
        assert (refusal(own.add_files(shelf, on_disk(*paths))), store.files) == (key, {})


def test_a_hub_page_offers_each_of_its_models(shelf, store, hub, data, tmp_path):
    parts = ggufs.model(tmp_path / "big-F16.gguf", tensors_per_file=8)
    hub.files |= {f"a/b/F16/{path.name}": path.read_bytes() for path in parts}
    hub.files["a/b/small Q8_0.gguf"] = data
    hub.files["a/b/mmproj.gguf"] = ggufs.projector(tmp_path / "p.gguf").read_bytes()

    def names(address):
        return [model.name for model in run(own.look_up(store, address))]

    assert names("a/b") == ["small Q8_0", "big-F16"]
    assert names("hf.co/a/b:q8_0") == names("hf.co/a/b/blob/main/small%20Q8_0.gguf")
    assert names("hf.co/a/b/tree/main/F16") == names(f"hf.co/a/b/blob/main/F16/{parts[1].name}")
    assert refusal(own.look_up(store, "a/b:Q2_K")) == "models.no_such_gguf"
    assert not hub.starts
    model = run(own.inspect(store, run(own.look_up(store, "a/b:F16"))[0]))
    run(shelf.add(model))
    assert (len(run(shelf.open(model.id)).blobs), model.licence) == (4, "apache-2.0")


def test_a_hub_page_without_a_usable_model_says_why(store, hub, tmp_path):
    hub.files["a/b/model.safetensors"] = b"weights"
    assert refusal(own.look_up(store, "a/b")) == "models.no_gguf"
    assert refusal(own.look_up(store, "a/unknown")) == "models.refused"
    hub.files["a/b/base.gguf"] = ggufs.model(tmp_path / "m.gguf", template=None)[0].read_bytes()
    assert refusal(own.inspect(store, run(own.look_up(store, "a/b"))[0])) == "models.no_template"
    hub.details["gated"] = "manual"
    assert refusal(own.look_up(store, "a/b")) == "models.gated"


def test_a_file_without_a_hash_resumes_only_if_it_is_unchanged(shelf, store, hub, data):
    hub.files["m.gguf"] = data
    model = run(own.inspect(store, run(own.look_up(store, f"{hub.origin}/m.gguf?key=1"))[0]))
    hub.faults = [("cut", 1000), 503]
    assert refusal(shelf.add(model)) == "models.server_error"
    hub.files["m.gguf"] = data[:-8] + b"replaced"
    assert refusal(shelf.fetch(model.id)) == "models.replaced"
    hub.files["m.gguf"] = data
    run(shelf_of(store).fetch(model.id))
    assert (stored(shelf, model.id), hub.starts[-1]) == (data, 1000)
