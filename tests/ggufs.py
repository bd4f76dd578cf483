"""Makes GGUF files with random weights, which llama.cpp loads and runs.

The models write lower-case letters and spaces. When sampled, they end a reply after a few of them;
with `endless=True` they never do.
"""

import string
from dataclasses import dataclass

import gguf
import numpy as np

CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
CONTROL = [
    "<|endoftext|>",
    "<|im_start|>",
    "<|im_end|>",
    "<fake_token_around_image>",
    "<global-img>",
]
Q8_0 = gguf.GGMLQuantizationType.Q8_0


@dataclass(frozen=True)
class Shape:
    architecture: str = "llama"
    """Or "qwen3", or "lfm2"."""
    kv_heads: tuple[int, ...] = (1, 1)
    """For each layer. In a hybrid, 0 makes it a convolution."""
    heads: int = 2
    head_size: int = 32
    width: int = 64
    feed_forward: int = 128
    vocabulary: int = 320
    context: int = 4096


TINY = Shape()
TINY_HYBRID = Shape("lfm2", kv_heads=(0, 1, 0, 1))


def model(path, shape=TINY, *, template=CHATML, seed=0, endless=False, tensors_per_file=0):
    """Returns the files that it wrote: several if `tensors_per_file` splits the model."""
    writer = gguf.GGUFWriter(path, shape.architecture, split_max_tensors=tensors_per_file)
    writer.add_license("mit")
    writer.add_block_count(len(shape.kv_heads))
    writer.add_context_length(shape.context)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.feed_forward)
    writer.add_head_count(shape.heads)
    writer.add_key_length(shape.head_size)
    writer.add_value_length(shape.head_size)
    writer.add_layer_norm_rms_eps(1e-5)
    if shape.architecture == "lfm2":
        writer.add_head_count_kv(list(shape.kv_heads))
        writer.add_shortconv_l_cache(3)
    else:
        writer.add_head_count_kv(shape.kv_heads[0])
    tokens = _add_tokenizer(writer, shape.vocabulary, template)
    spoken = [*string.ascii_lowercase, "Ġ", *([] if endless else ["<|im_end|>"])]
    random = np.random.default_rng(seed)
    for name, size in _tensors(shape).items():
        weights = _random(random, size, "norm" in name)
        if name == "output":
            silent = np.ones(len(tokens), bool)
            silent[[tokens.index(token) for token in spoken]] = False
            weights[silent] = 0
            weights *= 8 if endless else 1
        if not endless:
            _even_out(name, weights, tokens)
        if len(size) == 2 and size[1] % 32 == 0:
            writer.add_tensor(f"{name}.weight", gguf.quants.quantize(weights, Q8_0), raw_dtype=Q8_0)
        else:
            writer.add_tensor(f"{name}.weight", weights)
    return _finish(writer, path)


def projector(path, width=TINY.width):
    """An image encoder for a model of this width. A picture becomes 16 tokens."""
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_size(64)
    writer.add_vision_preproc_image_size(64)
    writer.add_vision_patch_size(8)
    writer.add_vision_projector_scale_factor(2)
    writer.add_vision_embedding_length(32)
    writer.add_vision_feed_forward_length(64)
    writer.add_vision_projection_dim(width)
    writer.add_vision_block_count(1)
    writer.add_vision_head_count(1)
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    sizes = {
        "v.patch_embd": (32, 3, 8, 8),
        "v.position_embd": (64, 32),
        **{f"v.blk.0.attn_{name}": (32, 32) for name in ("q", "k", "v", "out")},
        **dict.fromkeys(("v.blk.0.ln1", "v.blk.0.ln2", "v.post_ln"), (32,)),
        "v.blk.0.ffn_up": (64, 32),
        "v.blk.0.ffn_down": (32, 64),
        "mm.model.fc": (width, 32 * 4),
    }
    random = np.random.default_rng(0)
    for name, size in sizes.items():
        writer.add_tensor(f"{name}.weight", _random(random, size, len(size) == 1))
    return _finish(writer, path)[0]


def _even_out(name, weights, tokens):
    """Make the letters about equally likely, and a space or the end likelier but never first.

    Every token's embedding is large in its first place, and a line break's in its second too.
    """
    scale = weights.shape[-1] ** 0.5
    if name == "token_embd":
        weights[:, 0] = weights[tokens.index("Ċ"), 1] = 8 * scale
    elif name == "output":
        weights[weights.any(axis=1), 0] = 30 / scale
        weights[[tokens.index("<|im_end|>"), tokens.index("Ġ")], :2] = 32 / scale, -30 / scale


def _random(random, size, is_norm):
    if is_norm:
        return np.ones(size, np.float32)
    return random.standard_normal(size, np.float32) / size[-1] ** 0.5


def _add_tokenizer(writer, size, template):
    """Every byte, as GPT-2 spells it, and made-up words for the rest."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [*CONTROL, "<think>", *map(chr, [*printable, *range(256, 324)])]
    merges = ["Ċ Ċ", *(f"Ġ w{n}" for n in range(size - len(tokens) - 1))]  # images need "\n\n"
    tokens += [merge.replace(" ", "") for merge in merges]
    kinds = [gguf.TokenType.CONTROL] * len(CONTROL) + [gguf.TokenType.USER_DEFINED]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds + [gguf.TokenType.NORMAL] * (size - len(kinds)))
    writer.add_token_merges(merges)
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(2)
    writer.add_add_bos_token(False)
    if template:
        writer.add_chat_template(template)
    return tokens


def _tensors(shape):
    width, head, hybrid = shape.width, shape.head_size, shape.architecture == "lfm2"
    sizes = dict.fromkeys(("token_embd", "output"), (shape.vocabulary, width))
    sizes["token_embd_norm" if hybrid else "output_norm"] = (width,)
    for index, kv_heads in enumerate(shape.kv_heads):
        layer = {
            **dict.fromkeys(("attn_norm", "ffn_norm"), (width,)),
            **dict.fromkeys(("ffn_gate", "ffn_up"), (shape.feed_forward, width)),
            "ffn_down": (width, shape.feed_forward),
        }
        if not kv_heads:
            layer["shortconv.conv"] = (width, 3)
            layer["shortconv.in_proj"] = (3 * width, width)
            layer["shortconv.out_proj"] = (width, width)
        else:
            layer["attn_q"] = (shape.heads * head, width)
            layer["attn_k"] = layer["attn_v"] = (kv_heads * head, width)
            layer["attn_output"] = (width, shape.heads * head)
            if shape.architecture != "llama":
                layer["attn_q_norm"] = layer["attn_k_norm"] = (head,)
        sizes |= {f"blk.{index}.{name}": size for name, size in layer.items()}
    return sizes


def _finish(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(path)
