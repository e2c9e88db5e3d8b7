"""Names for objects that the detector has no class for, from a frozen SigLIP looking at rendered views."""

from __future__ import annotations

import hashlib
import os
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit, logsumexp, softmax

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.open_vocabulary_views import render_views
from vl3d_ros.models.pretrained import from_hub, tokenizer

SIGLIP = "google/siglip-base-patch16-224"
BACKGROUND = tuple(Path(__file__).with_name("open_vocabulary_nouns.txt").read_text().splitlines())
_PROMPT = "a photo of a {}."
_SAME_WORD = 0.95
_KEPT_OBJECTS = 4096
_CACHE_VERSION = 1


@dataclass(frozen=True, eq=False)
class Looks:
    """What K boxes look like: unit `embeddings` (K, D), which are zero where `seen` (K,) is false."""

    embeddings: np.ndarray
    seen: np.ndarray


class Namer:
    """Loads its model on first use. `look` costs by the object; `probabilities` and `names` are cheap after it."""

    def __init__(self, device: torch.device, model: str = SIGLIP, background: Sequence[str] = BACKGROUND) -> None:
        self._device, self._name, self._nouns = device, model, tuple(background)
        self._objects: OrderedDict[Hashable, np.ndarray | None] = OrderedDict()
        self._query = lru_cache(1024)(lambda noun: self._embed_nouns([noun])[0])

    def look(self, cloud: Cloud, boxes: Sequence[Box], keys: Sequence[Hashable]) -> Looks:
        """Embeds the boxes of a z-up cloud. A box whose key has been given before is not looked at again."""
        if cloud.rgb is None:
            raise InputError("naming objects by their looks needs a cloud with colour")
        for box, key in zip(boxes, keys, strict=True):
            if key not in self._objects:
                views = render_views(cloud, box)
                self._objects[key] = None if views is None else self._embed_views(views)
            self._objects.move_to_end(key)
        found = [self._objects[key] for key in keys]
        while len(self._objects) > _KEPT_OBJECTS:
            self._objects.popitem(last=False)
        embeddings = np.zeros((len(found), self._background.shape[1]), np.float32)
        for row, embedding in enumerate(found):
            embeddings[row] = 0 if embedding is None else embedding
        return Looks(embeddings, np.asarray(embeddings.any(1)))

    def probabilities(self, looks: Looks, noun: str) -> np.ndarray:
        """(K,): for each box, the softmax of `noun` against the background nouns. Zero for a box not seen."""
        query = self._query(" ".join(noun.lower().split()))
        # The noun itself, or another spelling of it, would take half of its probability.
        rivals = self._background[self._background @ query < _SAME_WORD]
        scaled = looks.embeddings * self._sharpness
        return expit(scaled @ query - logsumexp(scaled @ rivals.T, 1)) * looks.seen

    def names(self, looks: Looks, count: int = 3) -> list[list[tuple[str, float]]]:
        """For each box, its likeliest background nouns with their probabilities. Empty for a box not seen."""
        shares = softmax(self._sharpness * looks.embeddings @ self._background.T, 1)
        return [
            [(self._nouns[index], float(row[index])) for index in (-row).argsort()[: count * seen]]
            for row, seen in zip(shares, looks.seen, strict=True)
        ]

    def load(self) -> None:
        """Does now what the first use would: fetches and loads the model, and embeds the background nouns."""
        _ = self._model, self._tokenizer, self._background

    @cached_property
    def _model(self) -> Any:
        from transformers import SiglipModel

        model = from_hub(SiglipModel, self._name, use_safetensors=True, dtype=quick_dtype(self._device))
        return model.to(self._device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        return tokenizer(self._name)

    @cached_property
    def _sharpness(self) -> float:
        return float(self._model.logit_scale.detach().float().exp())

    @cached_property
    def _background(self) -> np.ndarray:
        """(nouns, D). Kept on disk, as a CPU takes many seconds over them."""
        weights = self._model.text_model.head.weight[0].tolist()
        digest = hashlib.sha256(repr((weights, _PROMPT, self._nouns)).encode()).hexdigest()[:16]
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vl3d"
        path = folder / f"nouns-v{_CACHE_VERSION}-{digest}.npy"
        with suppress(OSError, ValueError, EOFError):  # Absent or cut short.
            return np.load(path)
        embeddings = np.concatenate(
            [self._embed_nouns(self._nouns[i : i + 16]) for i in range(0, len(self._nouns), 16)]
        )
        with suppress(OSError):  # A read-only home only costs time.
            folder.mkdir(parents=True, exist_ok=True)
            np.save(path, embeddings)
        return embeddings

    @torch.inference_mode()
    def _embed_views(self, views: np.ndarray) -> np.ndarray:
        pixels = (torch.from_numpy(views).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1).to(self._model.dtype)
        each = self._model.vision_model(pixels, interpolate_pos_encoding=True).pooler_output
        return F.normalize(F.normalize(each.float()).mean(0), dim=0).cpu().numpy()

    @torch.inference_mode()
    def _embed_nouns(self, nouns: Sequence[str]) -> np.ndarray:
        # SigLIP reads its answer at the last position, so it needs the full padding that it was trained with.
        length = self._model.config.text_config.max_position_embeddings
        prompts = [_PROMPT.format(noun) for noun in nouns]
        tokens = self._tokenizer(prompts, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        return (
            F.normalize(self._model.text_model(tokens.input_ids.to(self._device)).pooler_output.float()).cpu().numpy()
        )
