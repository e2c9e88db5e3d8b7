"""Exporting a model's entry point to ONNX, from calls to it that were recorded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from vl3d_ros.errors import ModelError
from vl3d_ros.models.graphs import map_tensors, tensors_in

OPSET = 17
TOLERANCE = 2e-3
Call = tuple[object, ...]


def export(model: nn.Module, entry: Callable[..., object], calls: Sequence[Call], path: Path) -> None:
    """An axis may have any length if it has several among the `calls`. Each must come out as it does in PyTorch."""
    examples = [tuple(tensor.clone() for tensor in tensors_in(call)) for call in calls]
    names = [f"x{place}" for place in range(len(examples[0]))]
    varying = {
        name: [axis for axis, lengths in enumerate(zip(*(t.shape for t in same), strict=True)) if len({*lengths}) > 1]
        for name, *same in zip(names, *examples, strict=True)
    }
    flat = _Flat(model, entry, calls[0]).eval()
    with TemporaryDirectory(dir=path.parent) as scratch, torch.no_grad():
        exact, quantised = Path(scratch, "exact.onnx"), Path(scratch, "quantised.onnx")
        torch.onnx.export(
            flat, examples[0], str(exact), input_names=names, dynamic_axes=varying, opset_version=OPSET, dynamo=False
        )
        marked = _in_single_precision(exact)
        _compare(exact, flat, [dict(zip(names, example, strict=True)) for example in examples])
        if marked:
            # With seven bits to a weight, no sum overflows on a CPU that lacks VNNI.
            quantize_dynamic(
                exact, quantised, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=marked
            )
        _save_optimised(quantised if marked else exact, path)


def mark_for_int8(model: nn.Module) -> None:
    """Changes the linear maps in its hub models' layers, in place, so that `export` stores them in 8 bits."""
    hub_models = tuple(name for name, module in model.named_modules() if hasattr(module, "save_pretrained"))
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and name.startswith(hub_models) and ".layer" in name:
            parent, _, own = name.rpartition(".")
            setattr(model.get_submodule(parent), own, _RowScaled(module))


class _RowScaled(nn.Module):
    """ONNX Runtime rounds a whole input on one scale, and a few tokens are far larger than the rest."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.int8, self.bias = linear, linear.bias
        linear.bias = None  # type: ignore[assignment]

    def forward(self, x: Tensor) -> Tensor:
        scale = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)) + 1e-9
        product = self.int8(x / scale) * scale
        return product if self.bias is None else product + self.bias


class _Flat(nn.Module):
    """The entry point with plain tensors for its arguments and its result."""

    def __init__(self, model: nn.Module, entry: Callable[..., object], layout: Call) -> None:
        super().__init__()
        self.model, self._entry, self._layout = model, entry, layout

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        given = iter(tensors)
        with _WithExportableOperators():
            return tuple(tensors_in(self._entry(self.model, *map_tensors(lambda _: next(given), self._layout))))


def _moved(x: Tensor, source: int, target: int) -> Tensor:
    order = list(range(x.ndim))
    order.insert(target % x.ndim, order.pop(source))
    return x.permute(order)


def _unflattened(x: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    return x.reshape(*x.shape[: dim % x.ndim], *sizes, *x.shape[dim % x.ndim + 1 :])


def _split(x: Tensor, sizes: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    if not isinstance(sizes, Sequence):
        return x.split(int(sizes), dim)
    return tuple(x.narrow(dim, sum(sizes[:place]), size) for place, size in enumerate(sizes))


# What the exporter lacks, or exports only for constant lengths.
_EQUIVALENTS: dict[object, Callable[..., object]] = {
    Tensor.mT.__get__: lambda x: x.transpose(-1, -2),  # type: ignore[attr-defined]
    Tensor.asinh: lambda x: x.sign() * (x.abs() + (x * x + 1).sqrt()).log(),
    Tensor.diff: lambda x, dim=-1: _moved(_moved(x, dim, 0)[1:] - _moved(x, dim, 0)[:-1], 0, dim),
    Tensor.movedim: _moved,
    Tensor.unflatten: _unflattened,
    Tensor.split: _split,
    Tensor.tril: lambda x, diagonal=0: x.float().tril(diagonal).to(x.dtype),
    Tensor.sort: lambda x, dim=-1, descending=False, **_: x.topk(x.shape[dim], dim, descending),
    functional.layer_norm: lambda x, shape, **rest: functional.layer_norm(x, [*map(int, shape)], **rest),
    torch.hypot: lambda x, y: (x * x + y * y).sqrt(),
    torch.atan2: lambda y, x: (y / (x + 1e-20)).atan() + torch.pi * (x < 0).float() * (1 - 2 * (y < 0).float()),
    torch.cdist: lambda a, b, **_: (a[:, :, None] - b[:, None]).square().sum(-1).sqrt(),
}


class _WithExportableOperators(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., object], types: object, args: Call = (), kwargs: Mapping[str, object] | None = None
    ) -> object:
        return _EQUIVALENTS.get(func, func)(*args, **kwargs or {})


def _in_single_precision(path: Path) -> list[str]:
    """The exporter takes some Python numbers for doubles. Mends that, and returns the nodes marked for int8."""
    graph = (model := onnx.load(path)).graph
    constants = [*graph.initializer]
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.DOUBLE:
            attribute.i = TensorProto.FLOAT
        constants.append(attribute.t)
    for constant in (constant for constant in constants if constant.data_type == TensorProto.DOUBLE):
        constant.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(constant).astype(np.float32), constant.name))
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
        if output.type.tensor_type.elem_type == TensorProto.DOUBLE:
            output.type.tensor_type.elem_type = TensorProto.FLOAT
    onnx.save(model, path)
    return [node.name for node in graph.node if "/int8" in node.name and node.op_type == "MatMul"]


def _compare(path: Path, flat: _Flat, examples: Sequence[Mapping[str, Tensor]]) -> None:
    """Tracing can take a length for a constant, and says nothing of it."""
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    for example in examples:
        outputs = session.run(None, {given.name: example[given.name].numpy() for given in session.get_inputs()})
        for got, wanted in zip(outputs, flat(*example.values()), strict=True):
            if got.shape != wanted.shape or not np.allclose(got, wanted, TOLERANCE, TOLERANCE):
                raise ModelError(f"the export of {flat._entry.__name__} computes something else")


def _save_optimised(source: Path, path: Path) -> None:
    """As far as holds on any CPU. The weights get a file of their own, of which only what is used is read."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{path.stem}.weights")
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
