"""Turns a Piper graph's large convolutions into 8-bit matrix products.

ONNX Runtime's own integer convolution is slower than its float one. The rounding is 28 to 40 dB under the random
variation that a voice adds on purpose. The vocoder is left alone, since there it would be heard as noise.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from ..onnx.graph import CONTRIB, Graph

# Smaller ones gain less than their extra steps cost.
MIN_WEIGHTS = 200_000


def quantise(model: onnx.ModelProto) -> None:
    graph, made = model.graph, Graph()
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        given: dict[str, Any] = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        plain = node.op_type == "Conv" and (given.get("group"), given.get("strides")) == (1, [1])
        if plain and len(node.input) == 3 and node.input[1] in weights:
            kernel = numpy_helper.to_array(weights[node.input[1]])
            if kernel.size >= MIN_WEIGHTS:
                _convolution(made, node, kernel, given["pads"], given["dilations"][0])
                continue
        made.nodes.append(node)
    used = {name for node in made.nodes for name in node.input}
    constants = [*(tensor for name, tensor in weights.items() if name in used), *made.constants]
    graph.CopyFrom(helper.make_graph(made.nodes, graph.name, graph.input, graph.output, constants))
    model.opset_import.append(helper.make_opsetid(CONTRIB, 1))


def _convolution(made: Graph, node: onnx.NodeProto, kernel: NDArray[Any], pads: list[int], dilation: int) -> None:
    def integers(*numbers: int) -> str:
        return made.constant(np.array(numbers, np.int64))

    frames = made.op("Pad", made.op("Transpose", node.input[0], perm=(0, 2, 1)), integers(0, pads[0], 0, 0, pads[1], 0))
    reach = dilation * (kernel.shape[2] - 1)
    taps = [
        made.op("Slice", frames, integers(start), integers(start - reach or np.iinfo(np.int64).max), integers(1))
        for start in range(0, reach + 1, dilation)
    ]
    matrix = kernel.transpose(0, 2, 1).reshape(len(kernel), -1)
    product = made.quick_product(made.op("Concat", *taps, axis=2), matrix, node.input[2])
    made.op("Transpose", product, outputs=(node.output[0],), perm=(0, 2, 1))
