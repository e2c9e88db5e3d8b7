"""The two frozen models that look at photographs. Each embeds images and texts in one space, so a new phrase costs
one pass over its words and none over the photographs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.pretrained import from_hub, tokenizer

OWL_VIT = "google/owlvit-base-patch32"
SIGLIP = "google/siglip2-base-patch16-224"
PROMPT = "a photo of a {}."
CROP_SIDE = 160
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
SIGLIP_MEAN = SIGLIP_STD = (0.5, 0.5, 0.5)


@dataclass(frozen=True, eq=False)
class Regions:
    """`boxes` (N, 4) are left, top, right and bottom in pixels. `embeddings` (N, D) times a text's give a logit."""

    boxes: np.ndarray
    embeddings: np.ndarray


class OwlVit:
    """OWL-ViT (Minderer et al., 2022) proposes a box for each patch of an image, with an embedding of what is in it."""

    def __init__(self, device: torch.device, name: str = OWL_VIT) -> None:
        from transformers import OwlViTForObjectDetection

        self.name, self._device, self._dtype = name, device, quick_dtype(device)
        self._model = (
            from_hub(OwlViTForObjectDetection, name, use_safetensors=True, dtype=self._dtype).to(device).eval()
        )
        for head in (self._model.box_head, self._model.class_head):
            head.float()  # bfloat16 would move a box by whole pixels.
        self._tokenizer = tokenizer(name)

    @torch.inference_mode()
    def propose(self, image: np.ndarray) -> Regions:
        model, head = self._model, self._model.class_head
        pixels = _pixels([image], model.config.vision_config.image_size, CLIP_MEAN, CLIP_STD)
        grid = model.image_embedder(pixels.to(self._device, self._dtype))[0].float()
        patches = grid.flatten(1, 2)
        centres, sizes = model.box_predictor(patches, grid)[0].chunk(2, -1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1)
        # The model's logit is (direction . text + shift) * scale. With a one after each text, that is one product.
        direction = functional.normalize(head.dense0(patches[0]), dim=-1)
        scale = functional.elu(head.logit_scale(patches[0])) + 1
        embeddings = torch.cat([direction, head.logit_shift(patches[0])], -1) * scale
        height, width = image.shape[:2]
        return Regions(corners.cpu().numpy() * (width, height, width, height), embeddings.cpu().numpy())

    @torch.inference_mode()
    def embed_texts(self, phrases: Sequence[str]) -> np.ndarray:
        owlvit = self._model.owlvit
        limit = owlvit.config.text_config.max_position_embeddings
        prompts = [PROMPT.format(phrase) for phrase in phrases]
        tokens = self._tokenizer(prompts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        pooled = owlvit.text_model(**tokens.to(self._device)).pooler_output
        direction = functional.normalize(owlvit.text_projection(pooled).float(), dim=-1)
        return functional.pad(direction, (0, 1), value=1).cpu().numpy()


class Siglip:
    """SigLIP 2 (Tschannen et al., 2025) embeds the crop of one object. It knows far more words than OWL-ViT."""

    def __init__(self, device: torch.device, name: str = SIGLIP) -> None:
        from transformers import SiglipModel

        self.name, self._device, self._dtype = name, device, quick_dtype(device)
        self._model = from_hub(SiglipModel, name, use_safetensors=True, dtype=self._dtype).to(device).eval()
        self._tokenizer = tokenizer(name)

    @torch.inference_mode()
    def embed_crops(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """(N, D), scaled so that the product with a text's embedding is a logit for a softmax over texts."""
        pixels = _pixels(crops, CROP_SIDE, SIGLIP_MEAN, SIGLIP_STD)
        pooled = self._model.vision_model(
            pixels.to(self._device, self._dtype), interpolate_pos_encoding=True
        ).pooler_output
        return (functional.normalize(pooled.float(), dim=-1) * self._model.logit_scale.float().exp()).cpu().numpy()

    @torch.inference_mode()
    def embed_texts(self, phrases: Sequence[str]) -> np.ndarray:
        # SigLIP reads its result at the last position, so it needs the full padding that it was trained with.
        length = self._model.config.text_config.max_position_embeddings
        prompts = [PROMPT.format(phrase) for phrase in phrases]
        tokens = self._tokenizer(prompts, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        pooled = self._model.text_model(tokens.input_ids.to(self._device)).pooler_output
        return functional.normalize(pooled.float(), dim=-1).cpu().numpy()


def _pixels(images: Sequence[np.ndarray], side: int, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    pictures = (Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC) for image in images)
    resized = np.stack([np.asarray(picture) for picture in pictures])
    return ((torch.from_numpy(resized) / 255 - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2)
