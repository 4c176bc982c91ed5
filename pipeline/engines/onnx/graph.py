"""Writes an ONNX graph, node by node."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

CONTRIB = "com.microsoft"
# With 7 bits, two products cannot overflow the 16-bit sums of a processor without VNNI.
TOP_LEVEL = 63


def values(kind: int, shape: Sequence[int | str] | None, *names: str) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, kind, shape) for name in names]


class Graph:
    def __init__(self, prefix: str = "") -> None:
        """A branch needs a prefix of its own, since it shares its names with the graph around it."""
        self._prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"{self._prefix}c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, outputs: tuple[str, ...] = ("",), **attributes: Any) -> str:
        names = [outputs[0] or f"{self._prefix}v{len(self.nodes)}", *outputs[1:]]
        self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names[0]

    def quantised_product(
        self, x: str, levels: NDArray[np.uint8], scales: NDArray[np.float32], bits: int, output: str = ""
    ) -> str:
        """`levels` are packed by row and block, and `scales` has one for each block."""
        rows, blocks, block_bytes = levels.shape
        block = block_bytes * 8 // bits
        return self.op(
            "MatMulNBits",
            *(x, self.constant(levels), self.constant(scales)),
            outputs=(output,),
            domain=CONTRIB,
            N=rows,
            K=blocks * block,
            bits=bits,
            block_size=block,
            # Integer arithmetic.
            accuracy_level=4,
        )

    def quick_product(self, x: str, matrix: NDArray[np.float32], bias: str = "", output: str = "") -> str:
        """With one scale for each row of `matrix`. For many rows of `x`, it takes under half the time of the other."""
        steps = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-12)) / np.float32(TOP_LEVEL)
        levels = np.rint(matrix / steps[:, None]).astype(np.int8).T
        inputs = x, self.constant(levels), self.constant(steps), *(("", bias) if bias else ())
        return self.op("DynamicQuantizeMatMul", *inputs, outputs=(output,), domain=CONTRIB)

    def branch(self, inner: "Graph", result: str) -> onnx.GraphProto:
        """Its constants move here: ONNX Runtime would keep those of a branch in memory beside their packed copies."""
        self.constants += inner.constants
        return helper.make_graph(inner.nodes, inner._prefix, [], values(onnx.TensorProto.FLOAT, None, result))

    def save(
        self,
        file: Path,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[onnx.ValueInfoProto],
        weights: str = "",
    ) -> None:
        """The constants go into the file `weights` beside it, if one is named."""
        model = helper.make_model(
            helper.make_graph(self.nodes, file.stem, inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)],
            ir_version=10,
        )
        cast(Any, onnx).save(model, file, save_as_external_data=bool(weights), location=weights)
