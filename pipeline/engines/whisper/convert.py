"""Converts Whisper from safetensors to CTranslate2 int8, without torch. Run as: SOURCE TARGET."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any, cast

import ctranslate2.specs
import numpy as np
import safetensors.numpy
import tokenizers
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    """Several names make one fused layer. Whisper's key projections have no bias."""
    matrices = [weights[f"{name}.weight"] for name in names]
    spec.weight = np.concatenate(matrices)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", np.zeros(len(matrices[0]), np.float32)) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _attention(spec: Any, weights: Weights, name: str, fused: tuple[tuple[str, ...], ...]) -> None:
    for linear, parts in zip(spec.linear, fused, strict=True):
        _linear(linear, weights, *(f"{name}.{part}_proj" for part in parts))
    _norm(spec.layer_norm, weights, f"{name}_layer_norm")


def _stack(spec: Any, weights: Weights, side: str) -> None:
    spec.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    _norm(spec.layer_norm, weights, f"{side}.layer_norm")
    for index, layer in enumerate(spec.layer):
        name = f"{side}.layers.{index}"
        _attention(layer.self_attention, weights, f"{name}.self_attn", (("q", "k", "v"), ("out",)))
        if side == "decoder":
            _attention(layer.attention, weights, f"{name}.encoder_attn", (("q",), ("k", "v"), ("out",)))
        _norm(layer.ffn.layer_norm, weights, f"{name}.final_layer_norm")
        _linear(layer.ffn.linear_0, weights, f"{name}.fc1")
        _linear(layer.ffn.linear_1, weights, f"{name}.fc2")


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    stored: Weights = cast(Any, safetensors.numpy).load_file(source / "model.safetensors")
    weights = {name.removeprefix("model."): np.asarray(value, np.float32) for name, value in stored.items()}

    spec = cast(Any, ctranslate2.specs).WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _linear(spec.encoder.conv1, weights, "encoder.conv1")
    _linear(spec.encoder.conv2, weights, "encoder.conv2")
    _stack(spec.encoder, weights, "encoder")
    _stack(spec.decoder, weights, "decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    ids: dict[str, int] = cast(Any, tokenizers).Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    # Older tokenizers leave out the timestamps, which come last.
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(ids))]
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__) + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
