"""From a sampling mode to llama.cpp's options. `balanced` is what the model's publisher advises."""

from collections.abc import Mapping
from typing import Any

from tertulia.session.options import SAMPLING_MODES, Sampling

_DEFAULTS = {"temperature": 0.7, "top_k": 40}
_MOST_CREATIVE = {"temperature": 1.4, "top_k": 120, "top_p": 1.0}


def sampler_options(sampling: Sampling, advised: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {**_DEFAULTS, **advised}
    middle = SAMPLING_MODES.index("balanced")
    lean = (SAMPLING_MODES.index(sampling.mode) - middle) / middle  # from -1 to 1
    if lean < 0:
        options["temperature"] *= 1 + lean
    elif lean > 0:
        for name, extreme in _MOST_CREATIVE.items():
            if name in options:
                options[name] += type(extreme)(lean * (extreme - options[name]))
    chosen = {"temperature": sampling.temperature, "top_k": sampling.top_k, "seed": sampling.seed}
    return options | {name: value for name, value in chosen.items() if value is not None}
