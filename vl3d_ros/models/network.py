"""A model as requests use it: through a few entry points, which run in PyTorch or from their ONNX exports."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Concatenate, Generic, ParamSpec, Protocol, TypeVar

import torch

from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import Model, for_inference, inference, is_small, one_thread

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Exports(Protocol):
    """Gives what stands in for an entry point of a network."""

    def __call__(self, network: Network[Model], entry: Callable[..., Result], /) -> Callable[..., Result]: ...


class Network(Generic[Model]):
    """With `exports`, the PyTorch model is built only if something asks for `model`."""

    def __init__(self, build: Callable[[], Model], device: torch.device, exports: Exports | None = None) -> None:
        self.device, self._dtype = device, quick_dtype(device)
        self._build, self._exports = build, exports

    @cached_property
    def model(self) -> Model:
        with torch.inference_mode(False):  # A request may be what first asks for it.
            return for_inference(self._build(), self.device, self._dtype)

    def entry(
        self, entry: Callable[Concatenate[Model, Arguments], Result], graphed: bool = False
    ) -> Callable[Arguments, Result]:
        """`entry` takes the model and tensors on any device, or dataclasses of them. Its results stay on the model's.

        On a GPU, a `graphed` one is a CUDA graph.
        """
        return self._exports(self, entry) if self._exports else self.in_torch(entry, graphed)

    def in_torch(self, entry: Callable[..., Result], graphed: bool = False) -> Callable[..., Result]:
        call: Callable[..., Result] = partial(entry, self.model)
        call = Graphed(call) if graphed else call
        is_light = self.device.type == "cpu" and is_small(self.model)

        def run(*arguments: object) -> Result:
            with inference(self.device, self._dtype), one_thread(is_light):
                if self.device.type != "cpu":
                    arguments = map_tensors(lambda tensor: tensor.to(self.device, non_blocking=True), arguments)
                return call(*arguments)

        return run
