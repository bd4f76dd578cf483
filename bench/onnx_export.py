"""Exports a model for Transformers.js: onnx_export.py REPO REVISION TARGET. See onnx_peer.py."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic

SETTINGS = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")


def export(repo: str, revision: str, target: Path) -> None:
    (target / "onnx").mkdir(parents=True)
    for name in SETTINGS:
        shutil.copy(hf_hub_download(repo, name, revision=revision), target)
    source = Path(hf_hub_download(repo, "model.safetensors", revision=revision)).parent
    builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
    options = ["-p", "fp32", "-e", "cpu", "--extra_options", "hf_token=false"]
    subprocess.run([*builder, "-i", str(source), "-o", "fp32", *options], check=True)

    # Transformers.js builds the first, empty cache from this dimension, so it must be a number.
    config = json.loads((target / "config.json").read_bytes())
    model = onnx.load("fp32/model.onnx")
    for value in (*model.graph.input, *model.graph.output):
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.dim_param == "kv_cache_dim":
                dimension.dim_value = config["hidden_size"] // config["num_attention_heads"]
    quantize_dynamic(
        model,
        target / "onnx/model_quantized.onnx",
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


if __name__ == "__main__":
    export(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
