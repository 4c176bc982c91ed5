"""An ONNX model that uses no more cores or memory than it is working with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import onnxruntime
from numpy.typing import NDArray

_runtime = cast(Any, onnxruntime)


class OnnxSession:
    def __init__(self, path: Path, threads: int = 1) -> None:
        options = _runtime.SessionOptions()
        options.intra_op_num_threads = threads
        # Its threads spin while they wait for each other, which is quickest, but not on after a run.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # The arena would keep the memory of the longest phrase for good.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        self._session = _runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self._inputs: list[str] = [entry.name for entry in self._session.get_inputs()]

    def run(self, values: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """Of `values`, the model gets those that it has an input for."""
        return self._session.run(None, {name: values[name] for name in self._inputs})
