"""Builds Parakeet TDT as ONNX graphs with 8-bit products, without torch. Run as: SOURCE TARGET.

`encoder.onnx` is a row of stages: the subsampling, each conformer layer, and the projection for the joint. A run does
those from `first` up to `last`, so one session with one pool of threads works in steps of any length.
`predictor.onnx` reads a token, and `joint.onnx` scores the next one and its duration. Both take a batch.
"""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import safetensors
from numpy.typing import NDArray
from onnx import TensorProto

from ..onnx.graph import CONTRIB, Graph, values

Floats = NDArray[np.float32]

WEIGHTS = "parakeet.bin"
# Of 80 ms, so a little over the longest clip.
MAX_FRAMES = 384
# ONNX Runtime reads shapes and indices only from the graph's own file.
INLINE_BYTES = 1024
BATCH_NORM_EPSILON = 1e-5


class _Layers(Graph):
    """Holds one tensor at a time: each is read when it is needed, and written as soon as it is made."""

    def __init__(self, source: Path, weights: BinaryIO, prefix: str = "") -> None:
        super().__init__(prefix)
        self._source, self._weights = source, weights

    def tensor(self, name: str) -> Floats:
        # Opened anew, or all that has been read would stay mapped.
        with cast(Any, safetensors).safe_open(self._source / "model.safetensors", "numpy") as file:
            return file.get_tensor(name)

    def constant(self, value: NDArray[Any]) -> str:
        name, stored = super().constant(value), self.constants[-1]
        if value.nbytes > INLINE_BYTES:
            offset = self._weights.tell()
            self._weights.write(stored.raw_data + bytes(-value.nbytes % 64))
            place = {"location": WEIGHTS, "offset": offset, "length": value.nbytes}
            self.constants[-1] = TensorProto(
                name=name,
                dims=stored.dims,
                data_type=stored.data_type,
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(each)} for key, each in place.items()],
            )
        return name

    def numbers(self, *numbers: int) -> str:
        return self.constant(np.array(numbers, np.int64))

    def reshaped(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.numbers(*shape))

    def split(self, x: str, count: int) -> list[str]:
        names = [f"{x}.{index}" for index in range(count)]
        self.op("Split", x, outputs=(*names,), axis=-1, num_outputs=count)
        return names

    def product(self, x: str, matrix: Floats, bias: Floats | None = None, output: str = "") -> str:
        added = "" if bias is None else self.constant(bias)
        return self.quick_product(x, matrix.reshape(len(matrix), -1), added, output)

    def linear(self, x: str, name: str, output: str = "") -> str:
        return self.product(x, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"), output)

    def norm(self, x: str, name: str) -> str:
        scale, bias = (self.constant(self.tensor(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias)

    def silu(self, x: str) -> str:
        return self.op("QuickGelu", x, domain=CONTRIB, alpha=1.0)

    def subsampling(self, x: str) -> str:
        x = self.op("Unsqueeze", x, self.numbers(0))
        for index in (0, 2, 3, 5, 6):
            kernel, bias = (self.tensor(f"encoder.subsampling.layers.{index}.{part}") for part in ("weight", "bias"))
            by_channel, reach = index in (2, 5), kernel.shape[-1] // 2
            shape: dict[str, Any] = {
                "group": len(kernel) if by_channel else 1,
                "pads": [reach] * 4,
                "strides": [1 + reach] * 2,
            }
            x = self.op("Conv", x, self.constant(kernel), self.constant(bias), **shape)
            x = x if by_channel else self.op("Relu", x)
        rows = self.reshaped(self.op("Transpose", x, perm=(0, 2, 1, 3)), 0, 0, -1)
        matrix, bias = (self.tensor(f"encoder.subsampling.linear.{part}") for part in ("weight", "bias"))
        return self.op("Add", self.op("MatMul", rows, self.constant(matrix.T)), self.constant(bias))

    def conformer(self, x: str, name: str) -> str:
        x = self.op("Add", x, self._half_feed(self.norm(x, f"{name}.norm_feed_forward1"), f"{name}.feed_forward1"))
        x = self.op("Add", x, self._attention(self.norm(x, f"{name}.norm_self_att"), f"{name}.self_attn"))
        x = self.op("Add", x, self._convolution(self.norm(x, f"{name}.norm_conv"), f"{name}.conv"))
        x = self.op("Add", x, self._half_feed(self.norm(x, f"{name}.norm_feed_forward2"), f"{name}.feed_forward2"))
        return self.norm(x, f"{name}.norm_out")

    def _half_feed(self, x: str, name: str) -> str:
        inner = self.silu(self.product(x, self.tensor(f"{name}.linear1.weight")))
        return self.product(inner, self.tensor(f"{name}.linear2.weight") / np.float32(2))

    def _attention(self, x: str, name: str) -> str:
        for_content, for_distance = self.tensor(f"{name}.bias_u"), self.tensor(f"{name}.bias_v")
        heads, size = for_content.shape
        matrix = np.concatenate([self.tensor(f"{name}.{part}_proj.weight") for part in "qkv"])
        bias = np.pad(for_content.ravel(), (0, 2 * heads * size))
        queries, keys, contents = self.split(self.product(x, matrix, bias), 3)

        # It does not depend on the audio. Only the distances that a clip has are read, and so come into memory.
        table = _distance_codes(heads * size) @ self.tensor(f"{name}.relative_k_proj.weight").T * size**-0.5
        table = self.constant(table.reshape(-1, heads, size).transpose(1, 0, 2).astype(np.float32))
        near = self.op("Slice", table, "nearest", "farthest", self.numbers(1))
        by_head = self.op("Transpose", self.reshaped(queries, 1, -1, heads, size), perm=(0, 2, 1, 3))
        by_head = self.op("Add", by_head, self.constant((for_distance - for_content)[:, None]))
        by_distance = self.op("FusedMatMul", by_head, near, domain=CONTRIB, transB=1)
        by_frame = self.op("GatherElements", by_distance, "distances", axis=-1)

        inputs = queries, keys, contents, "", "", by_frame
        attended = self.op("MultiHeadAttention", *inputs, domain=CONTRIB, num_heads=heads)
        return self.product(attended, self.tensor(f"{name}.o_proj.weight"))

    def _convolution(self, x: str, name: str) -> str:
        signal, gate = self.split(self.product(x, self.tensor(f"{name}.pointwise_conv1.weight")), 2)
        x = self.op("Mul", signal, self.op("Sigmoid", gate))
        gain, shift, mean, variance = (
            self.tensor(f"{name}.norm.{part}") for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + np.float32(BATCH_NORM_EPSILON))
        kernel = self.tensor(f"{name}.depthwise_conv.weight") * gain[:, None, None]
        reach = kernel.shape[-1] // 2
        # Only the two-dimensional convolution has a quick way to work channel by channel.
        image = self.op("Transpose", self.op("Unsqueeze", x, self.numbers(0)), perm=(0, 3, 1, 2))
        constants = self.constant(kernel[:, None]), self.constant(shift - mean * gain)
        image = self.op("Conv", image, *constants, group=len(kernel), pads=[0, reach, 0, reach])
        x = self.op("Squeeze", self.op("Transpose", image, perm=(0, 2, 3, 1)), self.numbers(0))
        return self.product(self.silu(x), self.tensor(f"{name}.pointwise_conv2.weight"))

    def lstm(self, x: str, layer: int, hidden: str, cell: str) -> tuple[str, str]:
        name = "decoder.lstm.{}_l" + str(layer)
        # Apart, since each input gets one scale and an embedding is far larger than a state.
        fed, fed_back = (
            self.product(given, self.tensor(name.format(f"weight_{part}")), self.tensor(name.format(f"bias_{part}")))
            for given, part in ((x, "ih"), (hidden, "hh"))
        )
        let_in, keep, new, let_out = self.split(self.op("Add", fed, fed_back), 4)
        kept = self.op("Mul", self.op("Sigmoid", keep), cell)
        cell = self.op("Add", kept, self.op("Mul", self.op("Sigmoid", let_in), self.op("Tanh", new)))
        return self.op("Mul", self.op("Sigmoid", let_out), self.op("Tanh", cell)), cell


def _distance_codes(width: int) -> Floats:
    """For a key that lies MAX_FRAMES - 1 frames before its query, and so on to one as far behind it."""
    angles = np.outer(np.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1), 10_000.0 ** -(np.arange(0, width, 2) / width))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width).astype(np.float32)


def _encoder(new: Callable[[str], _Layers], layers: int, file: Path) -> None:
    stages: list[Callable[[_Layers, str], str]] = [
        _Layers.subsampling,
        *(partial(_Layers.conformer, name=f"encoder.layers.{index}") for index in range(layers)),
        partial(_Layers.linear, name="encoder_projector"),
    ]
    graph, x = new(""), "x"
    # `distances` has for each query and key a place in the tables' slice, whose middle is the distance 0.
    frames = graph.op("Shape", "distances", start=3)
    graph.op("Sub", graph.numbers(MAX_FRAMES), frames, outputs=("nearest",))
    graph.op("Add", graph.numbers(MAX_FRAMES - 1), frames, outputs=("farthest",))
    for index, stage in enumerate(stages):
        done, skipped, place = new(f"stage{index}."), new(f"skip{index}."), graph.numbers(index)
        branches: dict[str, Any] = {
            "then_branch": graph.branch(done, stage(done, x)),
            "else_branch": graph.branch(skipped, skipped.op("Identity", x)),
        }
        is_due = graph.op("And", graph.op("LessOrEqual", "first", place), graph.op("Less", place, "last"))
        x = graph.op("If", is_due, **branches)
    inputs = [
        *values(TensorProto.FLOAT, [1, "rows", "columns"], "x"),
        *values(TensorProto.INT64, [1], "first", "last"),
        *values(TensorProto.INT64, [1, "heads", "frames", "frames"], "distances"),
    ]
    graph.save(file, inputs, values(TensorProto.FLOAT, None, x))


def _predictor(graph: _Layers, layers: int, width: int, file: Path) -> None:
    x, state, after = "embedded", graph.split("state", 2 * layers), list[str]()
    for layer in range(layers):
        x, cell = graph.lstm(x, layer, *state[2 * layer : 2 * layer + 2])
        after += [x, cell]
    graph.linear(x, "decoder.decoder_projector", output="predicted")
    graph.op("Concat", *after, outputs=("next_state",), axis=-1)
    row, states = ["batch", width], ["batch", 2 * layers * width]
    inputs = [*values(TensorProto.FLOAT, row, "embedded"), *values(TensorProto.FLOAT, states, "state")]
    graph.save(
        file, inputs, [*values(TensorProto.FLOAT, row, "predicted"), *values(TensorProto.FLOAT, states, "next_state")]
    )


def _joint(graph: _Layers, tokens: int, durations: int, width: int, file: Path) -> None:
    logits = graph.linear(graph.op("Relu", "summed"), "joint.head")
    graph.op("Split", logits, graph.numbers(tokens, durations), outputs=("token_logits", "duration_logits"), axis=-1)
    graph.op("LogSoftmax", "token_logits", outputs=("tokens",))
    graph.op("LogSoftmax", "duration_logits", outputs=("durations",))
    outputs = values(TensorProto.FLOAT, None, "tokens", "durations")
    graph.save(file, values(TensorProto.FLOAT, ["batch", width], "summed"), outputs)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    width = config["decoder_hidden_size"]
    with (target / WEIGHTS).open("wb") as weights:
        new = partial(_Layers, source, weights)
        _encoder(new, config["encoder_config"]["num_hidden_layers"], target / "encoder.onnx")
        _predictor(new(), config["num_decoder_layers"], width, target / "predictor.onnx")
        _joint(new(), config["vocab_size"], len(config["durations"]), width, target / "joint.onnx")
        np.save(target / "embeddings.npy", new().tensor("decoder.embedding.weight").astype(np.float16))
    for file in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / file, target / file)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
