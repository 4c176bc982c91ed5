"""Whether a model can run on the GPU. Left to themselves, the runtimes fail at the first turn, or take the CPU."""

import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import ctranslate2
import onnxruntime

from ..protocols import ModelError

PROVIDER = "CUDAExecutionProvider"
# CTranslate2 is built for CUDA 12 and ONNX Runtime for 13. Each library comes after those that it needs.
RECOGNISER_LIBRARIES = ("libcublasLt.so.12", "libcublas.so.12")
LANGUAGE_MODEL_LIBRARIES = ("libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13", "libcurand.so.10")


def require_for_recogniser() -> None:
    _require_gpu()
    _load(RECOGNISER_LIBRARIES, "recogniser")


def require_for_language_model() -> None:
    _require_gpu()
    if PROVIDER not in cast(Any, onnxruntime).get_available_providers():
        raise ModelError(
            "--device cuda: the installed ONNX Runtime is the build for CPUs, which shares its folder with the one "
            "for GPUs. Run `pip install --force-reinstall --no-deps onnxruntime-gpu`, or start with --llm false."
        )
    _load(LANGUAGE_MODEL_LIBRARIES, "language model")


def _require_gpu() -> None:
    if sys.platform != "linux":
        raise ModelError("--device cuda works on Linux only. Use --device cpu, or a `sayline worker` on Linux.")
    if not cast(Any, ctranslate2).get_cuda_device_count():
        raise ModelError(
            "--device cuda: no NVIDIA GPU is found, or its driver is missing or too old. Check that `nvidia-smi` "
            "lists one and that CUDA_VISIBLE_DEVICES does not hide it, or use --device cpu."
        )


def _load(libraries: tuple[str, ...], model: str) -> None:
    """NVIDIA's wheels are not on the loader's path, but a library that is loaded already is found by its name."""
    wheels = find_spec("nvidia")
    folders = [Path(folder) for folder in (wheels and wheels.submodule_search_locations) or ()]
    for name in libraries:
        try:
            ctypes.CDLL(str(next((file for folder in folders for file in folder.glob(f"*/lib/{name}")), name)))
        except OSError as error:
            raise ModelError(
                f"--device cuda: the {model} needs {name} ({error}). Install sayline with its `cuda` extra, "
                "or put the library's folder in LD_LIBRARY_PATH."
            ) from None
