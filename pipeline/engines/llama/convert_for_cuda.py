"""Fits the language model's graph to CUDA, which has its attention for 16-bit floats only.

With 32 bits, ONNX Runtime would run every layer's attention on the CPU, and copy the cache there and back.
"""

from pathlib import Path
from typing import Any, cast

import onnx
from onnx import TensorProto, helper

# Of GroupQueryAttention's inputs: the queries, keys and values in one, and the two tables of rotations.
_FLOAT_INPUTS = (0, 7, 8)


def with_half_attention(file: Path) -> bytes:
    """The cache becomes 16-bit too. The weights stay in their file beside `file`."""
    model = cast(Any, onnx).load(file, load_external_data=False)
    nodes: list[onnx.NodeProto] = []
    halved: set[str] = set()
    for node in model.graph.node:
        if node.op_type != "GroupQueryAttention":
            nodes.append(node)
            continue
        for index in _FLOAT_INPUTS:
            name = node.input[index]
            if name not in halved:
                halved.add(name)
                nodes.append(helper.make_node("Cast", [name], [f"{name}_half"], to=TensorProto.FLOAT16))
            node.input[index] = f"{name}_half"
        result = node.output[0]
        node.output[0] = f"{result}_half"
        nodes += [node, helper.make_node("Cast", [node.output[0]], [result], to=TensorProto.FLOAT)]
    for value in (*model.graph.input, *model.graph.output):
        if value.name.startswith(("past", "present")):
            value.type.tensor_type.elem_type = TensorProto.FLOAT16
    graph = helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, model.graph.initializer)
    model.graph.CopyFrom(graph)
    return model.SerializeToString()
