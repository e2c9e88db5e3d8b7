"""CUDA graphs. At batch 1 these networks spend most of their time launching kernels; a graph is one launch."""

from __future__ import annotations

import logging
import threading
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Generic, TypeVar, cast

import torch
from torch import Tensor

from vl3d_ros.geometry.operators import cause, use_reference

Result = TypeVar("Result")
Nested = TypeVar("Nested")

_log = logging.getLogger(__name__)
# All graphs on a device share their scratch memory, so one runs at a time and its results are copied out at once.
exclusive = threading.RLock()
_live: dict[torch.device, weakref.WeakSet[torch.cuda.CUDAGraph]] = defaultdict(weakref.WeakSet)
_side_stream = cache(torch.cuda.Stream)


class Graphed(Generic[Result]):
    """Calls `fn`, through a graph captured for each shape of its arguments when they are on CUDA.

    Arguments and results are tensors, hashable constants, or tuples, lists and dataclasses of them. `fn` must not
    read values back to the host. With gradients or `reference_operators` on, `fn` is simply called.
    """

    def __init__(self, fn: Callable[..., Result], capacity: int = 32) -> None:
        self._fn, self._capacity = fn, capacity
        self._captured: OrderedDict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor], Result] | None] = OrderedDict()

    def __call__(self, *arguments: object) -> Result:
        tensors: list[Tensor] = []
        layout = _flatten(arguments, tensors)
        if not tensors or not all(tensor.is_cuda for tensor in tensors) or torch.is_grad_enabled() or use_reference():
            return self._fn(*arguments)
        with exclusive, torch.cuda.device(tensors[0].device):
            key = layout, torch.is_autocast_enabled(), torch.is_inference_mode_enabled()
            if key not in self._captured:
                self._captured[key] = self._capture(arguments)
                if len(self._captured) > self._capacity:
                    self._captured.popitem(last=False)
            self._captured.move_to_end(key)
            if (captured := self._captured[key]) is None:
                return self._fn(*arguments)
            graph, inputs, result = captured
            for held, given in zip(inputs, tensors, strict=True):
                held.copy_(given)
            graph.replay()
            return map_tensors(Tensor.clone, result)

    def _capture(self, arguments: tuple[object, ...]) -> tuple[torch.cuda.CUDAGraph, list[Tensor], Result] | None:
        arguments = map_tensors(Tensor.clone, arguments)
        inputs = tensors_in(arguments)
        captured = capture(lambda: self._fn(*arguments), inputs[0].device)
        return captured and (captured[0], inputs, captured[1])


def capture(fn: Callable[[], Result], device: torch.device) -> tuple[torch.cuda.CUDAGraph, Result] | None:
    """Runs `fn` once, then records it. Returns the graph and the tensors it writes to, or warns and returns None."""
    stream, graph = _side_stream(device), torch.cuda.CUDAGraph()
    # Autocast frees its cached copies of the weights on leaving, while the graph would go on reading them.
    autocast = torch.autocast("cuda", enabled=torch.is_autocast_enabled(), cache_enabled=False)
    with exclusive, torch.cuda.device(device), autocast:
        torch.clear_autocast_cache()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            fn()  # Compiles kernels and makes library handles, which a capture cannot do.
            stream.synchronize()
            other = next(iter(_live[device]), None)
            try:
                graph.capture_begin(pool=other.pool() if other else None, capture_error_mode="thread_local")
                try:
                    result = fn()
                finally:
                    graph.capture_end()
            except RuntimeError as error:
                _log.warning("A CUDA graph cannot be captured (%s); running without it, which is slower", cause(error))
                _live[device].clear()  # A failed capture can leave its pool unusable.
                return None
        _live[device].add(graph)
    return graph, result


def map_tensors(fn: Callable[[Tensor], Tensor], value: Nested) -> Nested:
    """`value` with `fn` applied to each tensor nested in it."""
    return cast(Nested, _mapped(fn, value))


def tensors_in(value: object) -> list[Tensor]:
    tensors: list[Tensor] = []
    _flatten(value, tensors)
    return tensors


def _mapped(fn: Callable[[Tensor], Tensor], value: object) -> object:
    if isinstance(value, Tensor):
        return fn(value)
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(map_tensors(fn, item) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: map_tensors(fn, getattr(value, field.name)) for field in fields(value)})
    return value


def _flatten(value: object, tensors: list[Tensor]) -> tuple[object, ...]:
    """Appends the tensors in `value`, and returns all else that a graph depends on."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return value.shape, value.dtype, value.device
    if isinstance(value, tuple | list):
        return type(value), *(_flatten(item, tensors) for item in value)
    if is_dataclass(value):
        return type(value), *(_flatten(getattr(value, field.name), tensors) for field in fields(value))
    return type(value), value
