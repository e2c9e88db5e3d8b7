"""Running the starter's language models and the camera's models from ONNX exports, on a CPU.

One sentence is thousands of tiny operations, which cost PyTorch more to dispatch than to compute. An export also opens
without transformers, and has the hub models' matrices in 8 bits.
"""

from __future__ import annotations

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar, cast, get_args, get_type_hints

import onnxruntime
import torch
from torch import Tensor

from vl3d_ros import progress
from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.operators import cause, use_reference
from vl3d_ros.models.graphs import tensors_in
from vl3d_ros.models.inference import Model
from vl3d_ros.models.network import Network
from vl3d_ros.models.prepared import prepared_path
from vl3d_ros.models.pretrained import fetch_weights

Result = TypeVar("Result")
LANGUAGE, CAMERA = "language", "camera"
# With the caller's import path, and not the working folder.
_EXPORT = "import sys; sys.path[:] = sys.argv[3:]; from vl3d_ros.exporting import main; main(*sys.argv[1:3])"
_log = logging.getLogger(__name__)
_field_types = cache(get_type_hints)


@dataclass(frozen=True)
class OnnxExports:
    """A `folder` with a file for each entry point."""

    folder: Path
    threads: int

    @staticmethod
    def of(
        group: str, device: torch.device, hub_models: Iterable[str], inputs: Iterable[Path], threads: int
    ) -> OnnxExports | None:
        """Exports the group if these `inputs`, its code and configs, are new. None where PyTorch is to run it."""
        if device.type != "cpu" or use_reference():
            return None
        inputs = *inputs, Path(__file__).with_name("onnx_export.py")
        folder = prepared_path(group, onnxruntime.__version__, *(path.read_bytes() for path in inputs))
        if not folder.exists():
            for name in hub_models:
                fetch_weights(name)
            if problem := _export(group, folder):
                _log.warning("The %s models cannot be exported (%s); using PyTorch, which is slower", group, problem)
                return None
        return OnnxExports(folder, threads)

    def __call__(self, network: Network[Model], entry: Callable[..., Result], /) -> Callable[..., Result]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It would keep a plan for each new shape.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # The export has done it.
        try:
            session = onnxruntime.InferenceSession(export_path(self.folder, entry), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common class.
            raise ModelError(f"{self.folder} is damaged. Delete it, and it is made again. ({cause(error)})") from None
        used = [given.name for given in session.get_inputs()]  # Each is named by its place among the tensors.
        result_type = get_type_hints(entry)["return"]

        def run(*arguments: object) -> Result:
            tensors = tensors_in(arguments)
            outputs = session.run(None, {name: tensors[int(name[1:])].numpy() for name in used})
            return cast(Result, _assembled(result_type, map(torch.from_numpy, outputs)))

        return run


def export_path(folder: Path, entry: Callable[..., object]) -> Path:
    return folder / f"{entry.__name__}.onnx"


def _export(group: str, folder: Path) -> str:
    """In a process of its own, whose gigabytes and long holds on the interpreter harm no node. Returns any problem."""
    if not os.access(next(parent for parent in folder.parents if parent.exists()), os.W_OK):
        return f"{folder.parent} is read-only"
    command = [sys.executable, "-c", _EXPORT, group, str(folder), *sys.path]
    with progress.Task(f"Preparing the {group} models (first use only)"):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return "" if folder.exists() else done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def _assembled(kind: type, tensors: Iterator[Tensor]) -> object:
    """The next few tensors as a tensor, a dataclass or a tuple of that type."""
    if kind is Tensor:
        return next(tensors)
    if is_dataclass(kind):
        return kind(*(_assembled(field, tensors) for field in _field_types(kind).values()))
    return tuple(_assembled(item, tensors) for item in get_args(kind))
