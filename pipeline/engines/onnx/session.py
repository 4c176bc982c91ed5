"""An ONNX model that uses no more cores or memory than it is working with."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import onnxruntime
from numpy.typing import NDArray

from ..protocols import ModelError

_runtime = cast(Any, onnxruntime)

Values = Mapping[str, NDArray[Any]]


class OnnxSession:
    def __init__(
        self, path: Path, threads: int = 1, device: str = "cpu", graph: bytes | None = None, spins: bool = True
    ) -> None:
        """`graph` stands in for the one in `path`, with the same weights."""
        self._device = device
        options = _runtime.SessionOptions()
        options.intra_op_num_threads = threads
        # Its threads spin while they wait for each other, which is quickest, but not on after a run.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
        # The arena would keep the memory of the longest phrase for good.
        options.enable_cpu_mem_arena = False
        # It would keep a plan for every length of clip or phrase that it has ever seen.
        options.enable_mem_pattern = False
        # On Arm it would round a 4-bit product's input with one scale a row, where x86 has one for 32 values.
        options.add_session_config_entry("mlas.disable_kleidiai", "1")
        options.log_severity_level = 3
        if graph:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
        provider = f"{device.upper()}ExecutionProvider"
        self._session = _runtime.InferenceSession(graph or str(path), options, providers=[provider], enable_fallback=0)
        # A provider that does not start is only warned of.
        if provider not in self._session.get_providers():
            raise ModelError(
                f"--device {device}: ONNX Runtime cannot use it, for the reason that it has just logged. "
                "Check that NVIDIA's driver is recent enough for CUDA 13, or use --device cpu."
            )
        self._inputs: list[str] = [entry.name for entry in self._session.get_inputs()]

    def shapes(self) -> dict[str, list[int]]:
        return {entry.name: entry.shape for entry in self._session.get_inputs()}

    def in_place(
        self, buffers: Sequence[tuple[str, str, NDArray[Any]]], result: str, fixed: Values | None = None
    ) -> Callable[[Values], NDArray[Any]]:
        """A way to run it in which each buffer is an input and, under the second name, an output.

        `fixed` are inputs that stay the same from run to run. On a GPU the buffers are copied there once, and stay.
        """
        binding = self._session.io_binding()
        binding.bind_output(result)
        for name, given in (fixed or {}).items():
            binding.bind_cpu_input(name, given)
        for read_as, written_as, buffer in buffers:
            value = _runtime.OrtValue.ortvalue_from_numpy(buffer, self._device)
            binding.bind_ortvalue_input(read_as, value)
            binding.bind_ortvalue_output(written_as, value)

        # The binding has only the buffers' addresses, so this keeps them alive.
        def run(values: Values, kept: object = (buffers, fixed)) -> NDArray[Any]:
            for name, given in values.items():
                binding.bind_cpu_input(name, given)
            binding.bind_output(result)
            self._session.run_with_iobinding(binding)
            return binding.get_outputs()[0].numpy().copy()

        return run

    def run(self, values: Values) -> list[NDArray[Any]]:
        """Of `values`, the model gets those that it has an input for."""
        return self._session.run(None, {name: values[name] for name in self._inputs})

    def named_results(self, values: Values) -> Values:
        return dict(zip((entry.name for entry in self._session.get_outputs()), self.run(values), strict=True))
