"""Cuts a Piper voice in front of its flow and of its vocoder, so that both can run in chunks. Run as: SOURCE TARGET."""

import json
import sys
from pathlib import Path
from typing import Any, cast

import onnx
from piper.config import PiperConfig

from .quantise import quantise

_onnx = cast(Any, onnx)


def split(source: Path, target: Path) -> None:
    config = Path(f"{source}.json").read_text("utf-8-sig")
    PiperConfig.from_dict(json.loads(config))
    model = _onnx.load(source)
    graph = model.graph
    latent = [node.input[0] for node in graph.node if "dec/conv_pre" in node.name]
    durations = [node.output[0] for node in graph.node if node.op_type == "Ceil"]
    # The flow begins by flipping its input, and ends by masking its output.
    prior = [node.input[0] for node in graph.node if node.op_type == "Slice" and "flow/flows" in node.name][:1]
    mask = [node.input[1] for node in graph.node if node.op_type == "Mul" and [*node.output] == latent]
    if any(len(found) != 1 for found in (latent, durations, prior, mask)):
        raise ValueError("its graph is not that of a Piper voice with named layers")

    names = {latent[0]: "latent", durations[0]: "durations", prior[0]: "prior", mask[0]: "mask"}
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    graph.value_info.extend(
        _onnx.helper.make_tensor_value_info(name, _onnx.TensorProto.FLOAT, [None] * 3) for name in names.values()
    )

    inputs = [entry.name for entry in graph.input]
    speaker = ["sid"] if "sid" in inputs else []
    extractor = _onnx.utils.Extractor(model)
    front = extractor.extract_model(inputs, ["prior", "durations"])
    flow = extractor.extract_model(["prior", "mask", *speaker], ["latent"])
    for part, name in (front, "front.onnx"), (flow, "flow.onnx"):
        quantise(part)
        _onnx.save(part, target / name)
    _onnx.save(extractor.extract_model(["latent", *speaker], ["output"]), target / "vocoder.onnx")
    (target / "voice.json").write_text(config, "utf-8")


if __name__ == "__main__":
    split(Path(sys.argv[1]), Path(sys.argv[2]))
