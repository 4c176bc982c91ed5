"""Builds Whisper's decoder as ONNX graphs from a CTranslate2 model, with the same int8 weights. Run as: SOURCE TARGET.

`memory.onnx` projects the encoder's output for every layer, once. `step.onnx` reads tokens, with a cache that it
writes in place.
"""

import shutil
import struct
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from ..onnx.graph import CONTRIB, Graph, values

BLOCK = 128
# By their number in CTranslate2's file.
_TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)

Variables = dict[str, NDArray[Any]]


def _read(file: Path) -> Variables:
    """CTranslate2 has no way to get weights back out of a model."""
    with file.open("rb") as model:

        def number(kind: str) -> int:
            return struct.unpack(kind, model.read(struct.calcsize(kind)))[0]

        def text() -> str:
            return model.read(number("H"))[:-1].decode()

        _version, spec, _revision = number("I"), text(), number("I")
        if spec != "WhisperSpec":
            sys.exit("it is not a Whisper model")
        variables: Variables = {}
        for _ in range(number("I")):
            name, shape, kind = text(), [number("I") for _ in range(number("B"))], _TYPES[number("B")]
            variables[name] = np.frombuffer(model.read(number("I")), kind).reshape(shape)
        for _ in range(number("I")):
            alias = text()
            variables[alias] = variables[name := text()]
            if f"{name}_scale" in variables:
                variables[f"{alias}_scale"] = variables[f"{name}_scale"]
    return {name.removeprefix("decoder/"): value for name, value in variables.items()}


def _rows(variables: Variables, name: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Levels, and for each row what one level is worth."""
    matrix = variables[f"{name}/weight"].astype(np.float32)
    matrix /= variables.get(f"{name}/weight_scale", np.ones(1)).astype(np.float32).reshape(-1, 1)
    steps = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
    return np.rint(matrix / steps).astype(np.int8), steps.astype(np.float32)


class _Layers(Graph):
    def __init__(self, variables: Variables) -> None:
        super().__init__()
        self._variables = variables
        self._heads = int(variables["num_heads"])

    def _floats(self, name: str) -> str:
        return self.constant(self._variables[name].astype(np.float32))

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *(self._floats(f"{name}/{part}") for part in ("gamma", "beta")))

    def linear(self, x: str, name: str, output: str = "") -> str:
        levels, steps = _rows(self._variables, name)
        blocks = (levels.astype(np.int16) + 128).astype(np.uint8).reshape(len(levels), -1, BLOCK)
        product = self.quantised_product(x, blocks, np.repeat(steps, blocks.shape[1], axis=1), 8, output)
        return product if output else self.op("Add", product, self._floats(f"{name}/bias"))

    def tall_linear(self, x: str, name: str) -> str:
        """For hundreds of rows, where this operator takes half the time. They share one scale."""
        levels, steps = _rows(self._variables, name)
        # Signed weights would overflow AVX2's 16-bit sums.
        unsigned, zero = (levels.T.astype(np.int16) + 128).astype(np.uint8), np.array(128, np.uint8)
        constants = map(self.constant, (unsigned, steps.ravel(), zero))
        return self.op("DynamicQuantizeMatMul", x, *constants, self._floats(f"{name}/bias"), domain=CONTRIB)

    def reshaped(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(np.array(shape, np.int64)))

    def by_head(self, x: str, order: tuple[int, int, int], output: str = "") -> str:
        size = len(self._variables["layer_norm/gamma"]) // self._heads
        return self.op("Transpose", self.reshaped(x, -1, self._heads, size), outputs=(output,), perm=order)


def convert(source: Path, target: Path) -> None:
    variables = _read(source / "model.bin")
    heads, width = int(variables["num_heads"]), len(variables["layer_norm/gamma"])
    size = width // heads
    layers = range(sum(name.startswith("layer_") and name.endswith("ffn/linear_0/bias") for name in variables))

    memory, step, x = _Layers(variables), _Layers(variables), "embedded"
    for index in layers:
        name = f"layer_{index}"
        both = memory.tall_linear("encoded", f"{name}/attention/linear_1")
        memory.op("Split", both, outputs=(f"k{index}", f"v_{index}"), axis=-1, num_outputs=2)
        memory.by_head(f"k{index}", (1, 2, 0), f"keys{index}")
        memory.by_head(f"v_{index}", (1, 0, 2), f"values{index}")

        attended = step.op(
            "GroupQueryAttention",
            step.linear(step.norm(x, f"{name}/self_attention/layer_norm"), f"{name}/self_attention/linear_0"),
            *("", "", f"past{2 * index}", f"past{2 * index + 1}", "last_position", "length"),
            outputs=("", f"present{2 * index}", f"present{2 * index + 1}"),
            domain=CONTRIB,
            num_heads=heads,
            kv_num_heads=heads,
        )
        x = step.op("Add", x, step.linear(attended, f"{name}/self_attention/linear_1"))

        queries = step.linear(step.norm(x, f"{name}/attention/layer_norm"), f"{name}/attention/linear_0")
        queries = step.op("Mul", queries, step.constant(np.array(size**-0.5, np.float32)))
        weights = step.op("Softmax", step.op("MatMul", step.by_head(queries, (1, 0, 2)), f"keys{index}"))
        attended = step.op("Transpose", step.op("MatMul", weights, f"values{index}"), perm=(1, 0, 2))
        x = step.op("Add", x, step.linear(step.reshaped(attended, 1, -1, width), f"{name}/attention/linear_2"))

        inner = step.op("Gelu", step.linear(step.norm(x, f"{name}/ffn/layer_norm"), f"{name}/ffn/linear_0"))
        x = step.op("Add", x, step.linear(inner, f"{name}/ffn/linear_1"))
    step.linear(step.norm(step.op("Gather", x, "wanted", axis=1), "layer_norm"), "projection", output="logits")

    embeddings, steps = _rows(variables, "embeddings")
    projected = [
        *values(TensorProto.FLOAT, [heads, size, "frames"], *(f"keys{index}" for index in layers)),
        *values(TensorProto.FLOAT, [heads, "frames", size], *(f"values{index}" for index in layers)),
    ]
    cache, halves = (1, heads, "window", size), range(2 * len(layers))
    inputs = [
        *values(TensorProto.FLOAT, [1, "tokens", width], "embedded"),
        *values(TensorProto.INT32, [1], "last_position", "length"),
        *values(TensorProto.INT64, ["wanted"], "wanted"),
        *values(TensorProto.FLOAT, cache, *(f"past{index}" for index in halves)),
    ]
    outputs = [
        *values(TensorProto.FLOAT, [1, "wanted", len(embeddings)], "logits"),
        *values(TensorProto.FLOAT, cache, *(f"present{index}" for index in halves)),
    ]
    memory.save(
        target / "memory.onnx", values(TensorProto.FLOAT, ["frames", width], "encoded"), projected, "memory.bin"
    )
    step.save(target / "step.onnx", [*inputs, *projected], outputs, "step.bin")
    np.save(target / "embeddings.npy", embeddings)
    np.save(target / "embedding_steps.npy", steps)
    np.save(target / "positions.npy", variables["position_encodings/encodings"].astype(np.float32))
    shutil.copyfile(source / "config.json", target / "config.json")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
