"""The load settings chosen for devices and models of every kind."""

from dataclasses import replace

import pytest

from tertulia.engines.tuning import ThreadSearch, thread_counts, tune
from tertulia.models.device import Device, cache_bytes
from tertulia.models.gguf import Header

STARTER = Header("llama", 30, 8192, 11520, 64, False, "", "", "", ()), 145_000_000
HYBRID_350M = Header("lfm2", 16, 128000, 6144, 64, True, "", "", "", ()), 379_000_000
QWEN_1_7B = Header("qwen3", 28, 40960, 57344, 128, False, "", "", "", ()), 1_107_000_000


def device(cores, *, mobile=False, isolated=True):
    return Device(cores, 8, mobile, isolated, "none")


class Kept(dict):
    def set(self, key, value):
        self[key] = value


@pytest.mark.parametrize(
    ("here", "counts"),
    [
        (device(16, isolated=False), [1]),
        (device(1), [1]),
        (device(2), [2]),
        (device(4), [3]),
        (device(8), [6, 4]),
        (device(16), [12, 8]),
        (device(128), [12, 16]),
        (device(4, mobile=True), [2]),
        (device(8, mobile=True), [4, 2]),
    ],
)
def test_thread_counts(here, counts):
    assert thread_counts(here) == counts


@pytest.mark.parametrize("mobile", [False, True])
def test_a_core_stays_free_wherever_there_are_more_than_two(mobile):
    for cores in range(3, 200):
        assert all(2 <= count < cores for count in thread_counts(device(cores, mobile=mobile)))


@pytest.mark.parametrize(
    ("model", "threads", "batch"),
    [
        (STARTER, 2, 16),
        (STARTER, 12, 64),
        (HYBRID_350M, 2, 8),
        (HYBRID_350M, 12, 32),
        (QWEN_1_7B, 12, 8),
    ],
)
def test_a_batch_on_the_cpu_shrinks_as_a_token_gets_slower(model, threads, batch):
    assert tune(*model, 4096, threads, gpu=False).batch == batch


def test_a_gpu_gets_large_batches_half_floats_and_few_threads():
    tuning = tune(*QWEN_1_7B, 4096, 12, gpu=True)
    assert (tuning.batch, tuning.cache, tuning.threads) == (512, "f16", 2)


def test_a_large_model_gets_the_cache_that_its_memory_estimate_assumes():
    header, _ = QWEN_1_7B
    tuning = tune(*QWEN_1_7B, 4096, 4, gpu=False)
    assert (tuning.cache, tuning.flash_attention) == ("q8_0", True)
    taken = tuning.pool * header.cache_values * 34 / 32
    assert taken == pytest.approx(cache_bytes(header, 4096, gpu=False), rel=0.02)


def test_heads_that_do_not_fill_whole_blocks_get_an_unquantised_cache():
    header, size = STARTER
    tuning = tune(replace(header, head_size=80), size, 4096, 2, gpu=False)
    assert (tuning.cache, tuning.flash_attention) == ("f32", False)


def test_the_window_never_passes_what_the_model_was_trained_on():
    assert tune(*STARTER, 32768, 2, gpu=False).window < 8192


@pytest.mark.parametrize(("speed_on_eight", "best"), [(30, 12), (42, 12), (50, 8)])
def test_each_count_is_timed_once_and_the_likeliest_yields_only_clearly(speed_on_eight, best):
    kept, tried = Kept(), []
    while count := ThreadSearch(device(16), kept, "m").untried:
        assert ThreadSearch(device(16), kept, "m").best == 12
        tried.append(count)
        ThreadSearch(device(16), kept, "m").record(count, {12: 40, 8: speed_on_eight}[count])
    assert tried == [12, 8]
    assert ThreadSearch(device(16), kept, "m").best == best
    assert ThreadSearch(device(16), kept, "other").untried == 12


def test_nothing_is_timed_where_there_is_no_choice():
    search = ThreadSearch(device(4), Kept(), "m")
    assert (search.untried, search.best) == (None, 3)


@pytest.mark.parametrize("stored", ["x", [1], {"12": "fast"}, {"99": 5.0}])
def test_speeds_that_are_damaged_or_from_other_hardware_are_ignored(stored):
    search = ThreadSearch(device(16), Kept({"thread-speeds:m": stored}), "m")
    assert (search.untried, search.best) == (12, 12)
