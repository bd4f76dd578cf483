"""Our load settings beside their neighbours, on random weights in the shapes of the catalog."""

import random
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.rows import OURS, Row
from bench.shapes import cached_model
from bench.stage import Stage
from bench.tabs import Peer, Tertulia

_PROMPT_TOKENS = 500


@dataclass(frozen=True)
class Speeds:
    prefill: float
    decode: float


def measure(stage: Stage) -> Iterator[Row]:
    for name in ["tiny"] if stage.quick else ["hybrid-350m", "qwen3-0.6b"]:
        file = cached_model(name)
        with stage.launch(Tertulia) as ours:
            ours.visit(stage.url)
            ours.load(4096, ours.add_model(file, stage.publish(file)))
            chosen = ours.load_options()
        prefill = Row(f"Prefill of {_PROMPT_TOKENS} tokens, {name}", "tokens/s")
        decode = Row(f"Decode after them, {name}", "tokens/s")
        for _, label, change in stage.in_turn({OURS: {}, **_neighbours(chosen)}):
            with stage.plain_page() as tab:
                stage.load_wllama(tab, chosen | change, url=stage.publish(file))
                speeds(tab, 16)
                found = speeds(tab, stage.size(_PROMPT_TOKENS))
            prefill.add(label, found.prefill)
            decode.add(label, found.decode)
        yield from (prefill, decode)


def speeds(tab: Peer, tokens: int, *, slot: int = 0, written: int = 24) -> Speeds:
    """Tokens a second at reading a new prompt of this length, and at writing after it."""
    prompt = "".join(random.choices(string.digits, k=tokens))  # each digit is a token
    options = {"max_tokens": written, "id_slot": slot}
    timings = tab.page.evaluate("args => peer.engine.time(...args)", [prompt, options])
    return Speeds(timings["prompt_per_second"], timings["predicted_per_second"])


def _neighbours(chosen: dict[str, Any]) -> dict[str, dict[str, Any]]:
    def cache(kind: str, flash_attention: bool) -> dict[str, Any]:
        return {"cache_type_k": kind, "cache_type_v": kind, "flash_attn": flash_attention}

    batch = 4 * chosen["n_batch"]
    changes = {
        "half the threads": {"n_threads": max(1, chosen["n_threads"] // 2)},
        f"batch {batch}": {"n_batch": batch, "n_ubatch": batch},
        "f16": cache("f16", True),
        "f32": cache("f32", False),
        "q8_0": cache("q8_0", True),
    }
    return {label: change for label, change in changes.items() if chosen | change != chosen}
