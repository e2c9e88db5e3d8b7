"""What the engine asks of its two language models, and what it offers them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from vl3d_ros.perception.scene import Scene
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer, Grounding


class LanguageModel(Protocol):
    def prepare(self, scene: Scene) -> None:
        """Work out now what the first request about a scene would have to."""
        ...


class Grounder(LanguageModel, Protocol):
    def ground(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding: ...


class Answerer(LanguageModel, Protocol):
    def answer(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Answer: ...


class Looks(Protocol):
    """What the photographs of a scene's objects show. Each result has a row for each of `scene.tensors.objects`."""

    def prepare(self, scene: Scene) -> None: ...

    def match(self, scene: Scene, phrase: str) -> np.ndarray:
        """(K,): the chance that each object is a "pink book", say. NaN for an object with no photograph."""
        ...

    def choose(self, scene: Scene, phrases: Sequence[str]) -> np.ndarray:
        """(K, P): how each object's photographs divide between rivals, such as "open door" and "closed door"."""
        ...
