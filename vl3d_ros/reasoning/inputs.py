"""The object map as a language model reads it for one request."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.models.objects import Labelled
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.interfaces import Looks


def labelled(scene: Scene, labels: Tensor, noun: str | None, looks: Looks | None) -> tuple[Labelled, tuple[str, ...]]:
    """The objects, with how well their photographs match a `noun` that is no class; and notes for the user."""
    view = scene.tensors
    named = torch.zeros_like(view.scores)
    notes: tuple[str, ...] = ()
    if noun:
        chances = looks.match(scene, noun) if looks else np.full(len(view.objects), np.nan)
        named[0, : len(chances)] = named.new_tensor(np.nan_to_num(chances))
        if np.isnan(chances).all() and noun not in view.labels:
            notes = (f'"{noun}" is not a known class, and there are no colour photographs to look for it in',)
    return Labelled(view.boxes, view.scores, view.colours, view.names, labels, named), notes
