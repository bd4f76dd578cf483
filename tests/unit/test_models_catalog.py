import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mock_hub import Hub
from tertulia.errors import Problem
from tertulia.i18n import size
from tertulia.models import address, catalog
from tertulia.models.address import HubAddress
from tertulia.models.choices import Choice, shortlist
from tertulia.models.device import Device, cache_bytes, fit, recommend
from tertulia.models.gguf import Header
from tertulia.models.shelf import Entry
from tertulia.site import check_catalog

STARTER = {"file": "models/s.gguf", "bytes": 145_000_000, "sha256": "0" * 64}
MODELS = catalog.offered("https://a.example/b/", STARTER, {})
BY_ID = {model.id: model for model in MODELS}
LAPTOP = Device(cores=8, memory_gb=8, mobile=False, isolated=True, gpu="none")
GPU = replace(LAPTOP, gpu="ready")
PHONE = replace(GPU, memory_gb=None, mobile=True)


def test_the_catalog_keeps_the_rules_that_a_fork_must_keep():
    catalog.check({"model": catalog.entries({}), "default_model": "qwen3-0.6b"})
    assert BY_ID["starter"].files[0].url == "https://a.example/b/models/s.gguf"
    assert [model.id for model in MODELS if model.sees] == ["lfm2.5-vl-450m"]
    assert all(model.limits_revenue == model.name.startswith("LFM") for model in MODELS)
    assert "starter" not in [model.id for model in catalog.offered("", None, {})]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"sha256": "abc"}, "sha256"),
        ({"bytes": "5 MB"}, "bytes"),
        ({"id": "../x"}, "id"),
        ({"id": "starter"}, "taken"),
        ({"license": "MIT"}, "license is not one of"),
        ({"projector": {"file": "p.gguf"}}, "projector of model 1: bytes"),
    ],
)
def test_a_mistake_in_a_forks_model_is_named(changes, named):
    with pytest.raises(ValueError, match=named):
        catalog.check({"model": [{**catalog.entries({})[0], **changes}]})


def test_the_manual_agrees_with_the_code():
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8")
    addresses, config = re.findall(r"```\w+\n(.*?)```", manual, re.S)
    assert all(map(address.parse, addresses.splitlines()))
    catalog.check(tomllib.loads(config))
    for model in MODELS:
        assert re.search(rf"`{model.id}` \| {model.name}.*\| {size(model.bytes)} ", manual)


def test_an_unknown_default_model_is_named():
    with pytest.raises(ValueError, match="default_model must be one of starter, native, lfm"):
        catalog.check({"default_model": "gpt"})


@pytest.mark.parametrize(
    ("device", "languages", "default", "expected"),
    [
        (LAPTOP, (), "", "lfm2.5-350m"),
        (replace(LAPTOP, gpu="software"), (), "", "lfm2.5-350m"),
        (GPU, ("de",), "", "lfm2.5-1.2b"),
        (GPU, ("ja",), "", "lfm2.5-1.2b-jp"),
        (GPU, ("ja", "de"), "", "lfm2.5-1.2b"),
        (PHONE, ("ja",), "", "lfm2.5-350m"),
        (replace(PHONE, memory_gb=2), (), "", "starter"),
        (LAPTOP, (), "qwen3-1.7b", "qwen3-1.7b"),
        (PHONE, (), "qwen3-1.7b", "lfm2.5-350m"),
        (LAPTOP, ("ja",), "starter", "lfm2.5-350m"),
    ],
)
def test_recommendation(device, languages, default, expected):
    assert recommend(MODELS, device, languages, default).id == expected


def test_the_shortlist_starts_with_the_safest_good_guess():
    header = Header("llama", 1, 1, 1, 1, False, "", "", "", ())

    def ids(selected="", stored=(), crashed="", languages=("en",)):
        choices = [
            Choice(
                Entry(model, header=header if model.id in stored else None),
                "good",
                recommended=model.id == "lfm2.5-350m",
                crashed=model.id == crashed,
            )
            for model in MODELS
        ]
        return [choice.id for choice in shortlist(choices, selected, languages)]

    assert ids() == ["lfm2.5-350m", "starter"]
    assert ids("qwen3-0.6b") == ["qwen3-0.6b", "lfm2.5-350m", "starter"]
    assert ids(stored=["starter"])[0] == "starter"
    assert ids(stored=["starter"], languages=["ja"])[0] == "lfm2.5-350m"
    assert ids("qwen3-1.7b", ["qwen3-1.7b"], "qwen3-1.7b")[-1] == "qwen3-1.7b"


def test_fit_counts_the_context():
    header = Header("qwen3", 28, 40960, 57344, 128, False, "", "", "", ())
    assert cache_bytes(header, 4096, gpu=True) == 1.5 * 4096 * 57344 * 2
    long = cache_bytes(header, 32768, gpu=False)
    large = BY_ID["qwen3-1.7b"]
    fits = [fit(large, GPU), fit(large, LAPTOP), fit(large, PHONE), fit(large, GPU, long)]
    assert fits == ["good", "slow", "too_large", "too_large"]


REPO = HubAddress("Qwen/Qwen2.5-GGUF")
FILE = replace(REPO, path="q 4/m.gguf")


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        ("Qwen/Qwen2.5-GGUF", REPO),
        ("　Ｑwen／Qwen2.5-GGUF\n", REPO),
        ("<https://www.HuggingFace.co/Qwen/Qwen2.5-GGUF/>", REPO),
        ("huggingface.co/Qwen/Qwen2.5-GGUF/tree/main", REPO),
        ("https://huggingface.co/Qwen/Qwen2.5-GGUF?library=llama-cpp#usage", REPO),
        ("http://huggingface.co/Qwen/Qwen2.5-GGUF/discussions/3", REPO),
        ("git clone https://huggingface.co/Qwen/Qwen2.5-GGUF.git", REPO),
        ("ollama run hf.co/Qwen/Qwen2.5-GGUF:Q8_0", replace(REPO, quantisation="Q8_0")),
        ("llama-server -hf Qwen/Qwen2.5-GGUF:Q8_0", replace(REPO, quantisation="Q8_0")),
        ("https://hf.co/Qwen/Qwen2.5-GGUF/blob/main/q%204/m.gguf", FILE),
        ("https://hf.co/Qwen/Qwen2.5-GGUF/resolve/main/q 4/m.gguf?download=true", FILE),
        ("https://hf.co/Qwen/Qwen2.5-GGUF?show_file_info=q+4%2Fm.gguf", FILE),
        ("hf://Qwen/Qwen2.5-GGUF/q 4/m.gguf", FILE),
        ("hf.co/Qwen/Qwen2.5-GGUF/tree/refs%2Fpr%2F1", replace(REPO, revision="refs/pr/1")),
        ("example.org/m.gguf", "https://example.org/m.gguf"),
        ("https://example.org/m.gguf?sig=a%2B#top", "https://example.org/m.gguf?sig=a%2B"),
        ("http://localhost:8000/m.gguf", "http://localhost:8000/m.gguf"),
    ],
)
def test_addresses_as_people_paste_them(pasted, meant):
    assert address.parse(pasted) == meant


@pytest.mark.parametrize(
    "pasted", ["", "llama", "hf.co/Qwen", "file:///m.gguf", "C:\\m.gguf", "http://example.org/m"]
)
def test_what_is_no_address_is_refused(pasted):
    with pytest.raises(Problem, match="address"):
        address.parse(pasted)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["https://", "hf.co", "/", "tree", ":", "[", "@"]) | st.text()))
def test_any_text_is_an_address_or_a_problem(pieces):
    try:
        found = address.parse("".join(pieces))
    except Problem as problem:
        assert str(problem)
    else:
        assert isinstance(found, HubAddress) or found.startswith("http")


def test_the_catalog_check_names_what_the_hub_does_differently(monkeypatch, capsys):
    with Hub().running() as hub:
        entry = hub.offer("tiny", b"GGUF and so on")
        monkeypatch.setattr(catalog, "HUB", hub.origin)

        def check(*faults, **changes):
            hub.faults = list(faults)
            monkeypatch.setattr(catalog, "entries", lambda config: [entry | changes])
            return check_catalog.main(), capsys.readouterr().out

        assert check() == (0, "tiny: ok\n")
        assert check(file="x.gguf") == (1, "tiny: x.gguf is not in maker/tiny\n")
        assert entry["sha256"] in check(sha256="0" * 64)[1]
        assert "401" in check(repo="maker/gone")[1]
        assert "range" in check("no-ranges")[1]
        assert "CORS" in check("no-cors")[1]
