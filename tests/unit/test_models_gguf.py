import asyncio
import io
import struct

import gguf as reference
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ggufs
from tertulia.errors import Problem
from tertulia.models import gguf


def read(data, piece=1 << 20, size=None):
    source = io.BytesIO(data)

    async def more():
        return source.read(piece)

    return asyncio.run(gguf.read("m.gguf", size or len(data), more))


def refusal(data, **options):
    with pytest.raises(Problem) as raised:
        read(data, **options).header()
    assert "m.gguf" in str(raised.value)
    return raised.value.key


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "m.gguf"
    return lambda *args, **options: ggufs.model(path, *args, **options)[0].read_bytes()


@pytest.fixture(scope="module")
def tiny(make):
    return make()


@pytest.mark.parametrize("piece", [1 << 20, 13, 1])
def test_header_is_the_same_in_any_pieces(tiny, piece):
    assert read(tiny, piece).header() == gguf.Header(
        architecture="llama",
        layers=2,
        trained_context=4096,
        cache_values=2 * 1 * (32 + 32),
        head_size=32,
        hybrid=False,
        chat_template=ggufs.CHATML,
        bos="<|endoftext|>",
        eos="<|im_end|>",
        control_tokens=tuple(ggufs.CONTROL),
    )


def test_a_hybrid_caches_only_its_attention_layers(make):
    header = read(make(ggufs.Shape("lfm2", kv_heads=(0, 0, 2, 0, 1)))).header()
    assert (header.hybrid, header.layers, header.cache_values) == (True, 5, 3 * 64)


def test_an_added_token_is_a_control_token_if_the_template_uses_it(make):
    assert "<think>" in read(make(template="<think>" + ggufs.CHATML)).header().control_tokens


def test_each_cause_has_its_own_message(make, tiny):
    assert refusal(b"<!doctype html><title>Sign in</title>") == "models.not_gguf"
    assert refusal(b"") == "models.not_gguf"
    assert refusal(tiny[:-40]) == "models.cut_short"
    assert refusal(tiny[:900]) == "models.cut_short"
    assert refusal(tiny, size=2**31) == "models.too_large"
    assert refusal(make(template=None)) == "models.no_template"
    assert refusal(b"GGUF" + struct.pack(">IQQ", 3, 1, 1)) == "models.malformed"


def test_a_huge_count_is_refused_before_anything_is_read():
    start = b"GGUF" + struct.pack("<IQQQ1sIIQ", 3, 0, 1, 1, b"k", 9, 8, 2**27)
    assert refusal(start, size=2**31 - 1) == "models.malformed"


def test_block_sizes_agree_with_the_gguf_package():
    assert {kind: reference.GGML_QUANT_SIZES[kind] for kind in gguf.BLOCKS} == gguf.BLOCKS


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(4, 900) | st.integers(4, 8000), st.integers(0, 255), max_size=3))
def test_a_damaged_header_is_read_or_refused_but_never_crashes(tiny, changes):
    data = bytearray(tiny)
    for position, value in changes.items():
        data[position] = value
    try:
        assert read(bytes(data)).header().layers > 0
    except Problem as problem:
        assert problem.key in ("models.cut_short", "models.malformed", "models.no_template")
