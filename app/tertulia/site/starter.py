"""The starter model: SmolLM2-135M-Instruct, converted from its publisher's weights to Q8_0 GGUF.

The revision is pinned, so every build makes the same file. The conversion needs no PyTorch.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

from tertulia.site import SiteError

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def convert(target: Path) -> None:
    """Download the publisher's files and write the GGUF file to `target`."""
    config = _json("config.json")
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, config)
    _add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _download(name: str) -> bytes:
    try:
        return Path(hf_hub_download(REPO, name, revision=REVISION)).read_bytes()
    except Exception as error:  # the client's versions raise the errors of different HTTP libraries
        raise SiteError(
            f"{error}\n\nThe starter model could not be fetched from huggingface.co. Check the "
            "connection and try again, or leave the model out with --no-starter."
        ) from error


def _json(name: str) -> Any:
    return json.loads(_download(name))


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name("SmolLM2 135M Instruct")
    writer.add_license("apache-2.0")
    writer.add_source_repo_url(f"https://huggingface.co/{REPO}")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = _json("tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    added = {
        token["id"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([added.get(i, gguf.TokenType.NORMAL) for i in range(len(vocabulary))])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json("tokenizer_config.json")["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, tensor in sorted(deserialize(_download("model.safetensors"))):
        weights = gguf.quants.dequantize(
            np.frombuffer(tensor["data"], np.uint8), gguf.GGMLQuantizationType.BF16
        ).reshape(tensor["shape"])
        if source.endswith("q_proj.weight"):
            weights = _interleave(weights, config["num_attention_heads"])
        elif source.endswith("k_proj.weight"):
            weights = _interleave(weights, config["num_key_value_heads"])
        name = names[source.removesuffix(".weight")] + ".weight"
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            quantised = gguf.quants.quantize(weights, QUANTISATION)
            writer.add_tensor(name, quantised, raw_dtype=QUANTISATION)


def _interleave(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Reorder each head's rows: llama.cpp rotates neighbours, the publisher the two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
