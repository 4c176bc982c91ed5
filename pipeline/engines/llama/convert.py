"""Builds an ONNX graph with 4-bit weights from a Llama model in safetensors, without torch. Run as: SOURCE TARGET.

The graph takes embedded tokens and a cache that it writes in place, so that what has been read is never read again.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any, cast

import ml_dtypes  # noqa: F401  # pyright: ignore[reportUnusedImport]  # It teaches NumPy bfloat16.
import numpy as np
import safetensors
from numpy.typing import NDArray
from onnx import TensorProto

from ..onnx.graph import CONTRIB, Graph, values

# Reading slows as it fills, and the small models make no use of more.
WINDOW_TOKENS = 2048
# On AVX2, four bits read a prompt three times as fast as eight, and write twice as fast.
BITS, BLOCK = 4, 32
# The level that a block's largest weight may be put at. Each block takes the one that leaves the least error.
PEAK_LEVELS = (-7.0, -7.5, -8.0, -8.5)


def _quantised(matrix: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Levels, two to a byte, and a scale for each block of a row."""
    blocks = matrix.reshape(len(matrix), -1, BLOCK)
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2, keepdims=True), axis=2)
    unit = blocks / np.where(peaks == 0, 1, peaks)
    best, scales, explained = np.zeros(blocks.shape, np.int8), np.zeros_like(peaks[:, :, 0]), np.zeros(blocks.shape[:2])
    for level in PEAK_LEVELS:
        levels = np.clip(np.rint(unit * level), -8, 7)
        along = np.einsum("rbi,rbi->rb", blocks, levels)
        fitted = along / np.maximum(np.einsum("rbi,rbi->rb", levels, levels), 1)
        better = fitted * along > explained
        np.copyto(best, levels, "unsafe", better[:, :, None])
        scales, explained = np.where(better, fitted, scales), np.maximum(fitted * along, explained)
    unsigned = (best + 8).astype(np.uint8)
    return (unsigned[:, :, 0::2] | unsigned[:, :, 1::2] << 4).astype(np.uint8), scales.astype(np.float32)


class _Layers(Graph):
    def __init__(self, weights: Any, epsilon: float) -> None:
        super().__init__()
        self._weights = weights
        self._epsilon = epsilon

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._weights.get_tensor(f"{name}.weight").astype(np.float32)

    def norm(self, x: str, name: str) -> str:
        return self.op("SimplifiedLayerNormalization", x, self.constant(self.weight(name)), epsilon=self._epsilon)

    def linear(self, x: str, *names: str, output: str = "") -> str:
        """Several names make one fused layer."""
        levels, scales = _quantised(np.concatenate([self.weight(name) for name in names]))
        return self.quantised_product(x, levels, scales, BITS, output)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    template = json.loads((source / "tokenizer_config.json").read_bytes()).get("chat_template", "")
    if config["model_type"] != "llama" or config.get("rope_scaling") or "<|im_start|>" not in template:
        sys.exit("only plain Llama models that talk ChatML run here, as SmolLM2 does; serve others with --llm-url")
    layers, heads, kv_heads = (
        config[f"num_{name}"] for name in ("hidden_layers", "attention_heads", "key_value_heads")
    )
    width = config["hidden_size"]
    head_size = int(width // heads)

    graph = _Layers(cast(Any, safetensors).safe_open(source / "model.safetensors", "numpy"), config["rms_norm_eps"])
    angles = np.outer(
        np.arange(WINDOW_TOKENS), float(config["rope_theta"]) ** -(np.arange(0, head_size, 2) / head_size)
    )
    cos, sin = (graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin))
    x = "embedded"
    for index in range(layers):
        name = f"model.layers.{index}"
        normed = graph.norm(x, f"{name}.input_layernorm")
        attended = graph.op(
            "GroupQueryAttention",
            graph.linear(normed, *(f"{name}.self_attn.{part}_proj" for part in "qkv")),
            *("", "", f"past{2 * index}", f"past{2 * index + 1}", "last_position", "length", cos, sin),
            outputs=("", f"present{2 * index}", f"present{2 * index + 1}"),
            domain=CONTRIB,
            num_heads=heads,
            kv_num_heads=kv_heads,
            do_rotary=1,
        )
        x = graph.op("Add", x, graph.linear(attended, f"{name}.self_attn.o_proj"))
        normed = graph.norm(x, f"{name}.post_attention_layernorm")
        gate = graph.op("QuickGelu", graph.linear(normed, f"{name}.mlp.gate_proj"), domain=CONTRIB, alpha=1.0)
        gated = graph.op("Mul", gate, graph.linear(normed, f"{name}.mlp.up_proj"))
        x = graph.op("Add", x, graph.linear(gated, f"{name}.mlp.down_proj"))
    wanted = graph.norm(graph.op("Gather", x, "wanted", axis=1), "model.norm")
    graph.linear(wanted, "model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head", output="logits")

    cache: list[int | str] = [1, kv_heads, WINDOW_TOKENS, head_size]
    inputs = [
        *values(TensorProto.FLOAT, [1, "tokens", width], "embedded"),
        *values(TensorProto.INT32, [1], "last_position", "length"),
        *values(TensorProto.INT64, ["wanted"], "wanted"),
        *values(TensorProto.FLOAT, cache, *(f"past{index}" for index in range(2 * layers))),
    ]
    outputs = [
        *values(TensorProto.FLOAT, [1, "wanted", config["vocab_size"]], "logits"),
        *values(TensorProto.FLOAT, cache, *(f"present{index}" for index in range(2 * layers))),
    ]
    graph.save(target / "model.onnx", inputs, outputs, "weights.bin")
    np.save(target / "embeddings.npy", graph.weight("model.embed_tokens").astype(np.float16))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
