"""Builds an ONNX graph with 8-bit weights from a RoBERTa model that answers questions. Run as: SOURCE TARGET.

The graph takes embedded tokens, and gives for each how well it would start the answer, and how well it would end it.
"""

import json
import sys
from pathlib import Path
from typing import Any, cast

import numpy as np
import safetensors
import tokenizers
from numpy.typing import NDArray
from onnx import TensorProto

from ..onnx.graph import CONTRIB, Graph, values

# With one scale for a whole layer's input, as in plain 8-bit quantisation, it misses a tenth more of the answers.
BLOCK = 64
# RoBERTa counts its positions from here.
FIRST_POSITION = 2


class _Layers(Graph):
    def __init__(self, weights: Any, epsilon: float) -> None:
        super().__init__()
        self._weights = weights
        self._epsilon = epsilon

    def tensor(self, name: str) -> NDArray[np.float32]:
        return self._weights.get_tensor(name).astype(np.float32)

    def norm(self, x: str, name: str) -> str:
        scale, bias = (self.constant(self.tensor(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self._epsilon)

    def linear(self, x: str, name: str, output: str = "") -> str:
        matrix = self.tensor(f"{name}.weight")
        blocks = matrix.reshape(len(matrix), -1, BLOCK)
        scales = np.abs(blocks).max(axis=2) / 127
        levels = (np.rint(blocks / scales[:, :, None]) + 128).astype(np.uint8)
        product = self.quantised_product(x, levels, scales, 8)
        return self.op("Add", product, self.constant(self.tensor(f"{name}.bias")), outputs=(output,))


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = _Layers(cast(Any, safetensors).safe_open(source / "model.safetensors", "numpy"), config["layer_norm_eps"])
    words, positions, types = (
        graph.tensor(f"roberta.embeddings.{kind}_embeddings.weight") for kind in ("word", "position", "token_type")
    )
    placed = graph.op("Gather", graph.constant(positions[FIRST_POSITION:] + types[0]), "positions")
    x = graph.norm(graph.op("Add", "embedded", placed), "roberta.embeddings")
    for index in range(config["num_hidden_layers"]):
        name = f"roberta.encoder.layer.{index}"
        parts = (graph.linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = graph.op("MultiHeadAttention", *parts, domain=CONTRIB, num_heads=config["num_attention_heads"])
        added = graph.op("Add", x, graph.linear(attended, f"{name}.attention.output.dense"))
        x = graph.norm(added, f"{name}.attention.output")
        inner = graph.op("Gelu", graph.linear(x, f"{name}.intermediate.dense"))
        x = graph.norm(graph.op("Add", x, graph.linear(inner, f"{name}.output.dense")), f"{name}.output")
    graph.linear(x, "qa_outputs", output="logits")

    inputs = [
        *values(TensorProto.FLOAT, [1, "tokens", config["hidden_size"]], "embedded"),
        *values(TensorProto.INT64, ["tokens"], "positions"),
    ]
    graph.save(target / "model.onnx", inputs, values(TensorProto.FLOAT, [1, "tokens", 2], "logits"), "weights.bin")
    np.save(target / "embeddings.npy", words.astype(np.float16))
    library = cast(Any, tokenizers)
    tokenizer = library.ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
    tokenizer.post_processor = library.processors.RobertaProcessing(
        ("</s>", config["eos_token_id"]), ("<s>", config["bos_token_id"]), add_prefix_space=False
    )
    tokenizer.save(str(target / "tokenizer.json"))


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
