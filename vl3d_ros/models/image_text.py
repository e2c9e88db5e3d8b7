"""The two frozen models that look at photographs. Each embeds images and texts in one space, so a new phrase costs
one pass over its words and none over the photographs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from vl3d_ros.models.network import Exports, Network
from vl3d_ros.models.pretrained import HubModel, frozen_model, weights_file
from vl3d_ros.models.tokenizer import Tokenizer

OWL_VIT = "google/owlvit-base-patch32"
OWL_VIT_SIDE, OWL_VIT_TOKENS = 768, 16
SIGLIP = "google/siglip2-base-patch16-224"
CROP_SIDE, SIGLIP_TOKENS = 224, 64
SIGLIP_WORDS = "text_model.embeddings.token_embedding.weight"
PROMPT = "a photo of a {}."
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
SIGLIP_MEAN = SIGLIP_STD = (0.5, 0.5, 0.5)


@dataclass(frozen=True, eq=False)
class Regions:
    """`boxes` (N, 4) are left, top, right and bottom in pixels. `embeddings` (N, D) times a text's give a logit."""

    boxes: np.ndarray
    embeddings: np.ndarray


class OwlVit:
    """OWL-ViT (Minderer et al., 2022) proposes a box for each patch of an image, with an embedding of what is in it."""

    name = OWL_VIT

    def __init__(self, device: torch.device, exports: Exports | None = None) -> None:
        network = Network(_owl_vit, device, exports)
        self._regions, self._text = network.entry(owl_vit_regions, graphed=True), network.entry(owl_vit_text)
        self._device, self._tokenizer = device, Tokenizer.of(OWL_VIT)

    def propose(self, image: np.ndarray) -> Regions:
        corners, embeddings = self._regions(_pixels(image, OWL_VIT_SIDE, CLIP_MEAN, CLIP_STD, self._device))
        height, width = image.shape[:2]
        return Regions(corners.cpu().numpy() * (width, height, width, height), embeddings.cpu().numpy())

    def embed_text(self, phrase: str) -> np.ndarray:
        ids = self._tokenizer.encode(PROMPT.format(phrase), OWL_VIT_TOKENS, special=True).ids
        return self._text(torch.tensor([ids])).cpu().numpy()


def _owl_vit() -> HubModel:
    model = frozen_model("OwlViTForObjectDetection", OWL_VIT)
    model.IN_FLOAT32 = ("box_head", "class_head")
    return model


def owl_vit_regions(model: HubModel, pixels: Tensor) -> tuple[Tensor, Tensor]:
    grid = model.image_embedder(pixels)[0].float()
    patches, head = grid.flatten(1, 2), model.class_head
    with torch.autocast(pixels.device.type, enabled=False):  # bfloat16 would move a box by whole pixels.
        centres, sizes = model.box_predictor(patches, grid)[0].split(2, -1)
        # The model's logit is (direction . text + shift) * scale. With a one after each text, that is one product.
        direction = functional.normalize(head.dense0(patches[0]), dim=-1)
        scale = functional.elu(head.logit_scale(patches[0])) + 1
        embeddings = torch.cat([direction, head.logit_shift(patches[0])], -1) * scale
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1), embeddings


def owl_vit_text(model: HubModel, ids: Tensor) -> Tensor:
    pooled = model.owlvit.text_model(ids).pooler_output[0]
    direction = functional.normalize(model.owlvit.text_projection(pooled).float(), dim=-1)
    return functional.pad(direction, (0, 1), value=1)


class Siglip:
    """SigLIP 2 (Tschannen et al., 2025) embeds the crop of one object. It knows far more words than OWL-ViT."""

    name = SIGLIP

    def __init__(self, device: torch.device, exports: Exports | None = None) -> None:
        network = Network(_siglip_without_words, device, exports)
        self._crop, self._text = network.entry(siglip_crop, graphed=True), network.entry(siglip_text, graphed=True)
        self._device, self._tokenizer, self._weights = device, Tokenizer.of(SIGLIP), weights_file(SIGLIP)

    def embed_crop(self, crop: np.ndarray) -> np.ndarray:
        """Scaled so that the product with a text's embedding is a logit for a softmax over texts."""
        return self._crop(_pixels(crop, CROP_SIDE, SIGLIP_MEAN, SIGLIP_STD, self._device)).cpu().numpy()

    def embed_text(self, phrase: str) -> np.ndarray:
        ids = self._tokenizer.encode(PROMPT.format(phrase), SIGLIP_TOKENS, special=True).ids
        # SigLIP reads its result at the last position, so it needs the full padding that it was trained with.
        ids += [self._tokenizer.pad] * (SIGLIP_TOKENS - len(ids))
        with safe_open(self._weights, "pt") as weights:
            table = weights.get_slice(SIGLIP_WORDS)
            words = torch.stack([table[token] for token in ids])
        return self._text(words[None]).cpu().numpy()


def _siglip_without_words() -> HubModel:
    """Its word embeddings are half of the model, and a phrase needs a few rows, so they stay on the disk."""
    model = frozen_model("SiglipModel", SIGLIP)
    del model.text_model.embeddings.token_embedding
    return model


def siglip_crop(model: HubModel, pixels: Tensor) -> Tensor:
    pooled = model.vision_model(pixels).pooler_output[0]
    return functional.normalize(pooled.float(), dim=-1) * model.logit_scale.float().exp()


def siglip_text(model: HubModel, words: Tensor) -> Tensor:
    text = model.text_model
    hidden = text.encoder(text.embeddings(inputs_embeds=words)).last_hidden_state
    return functional.normalize(text.head(text.final_layer_norm(hidden[0, -1])).float(), dim=-1)


def _pixels(image: np.ndarray, side: int, mean: Sequence[float], std: Sequence[float], device: torch.device) -> Tensor:
    """(1, 3, side, side)."""
    resized = np.array(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC))
    channels = torch.from_numpy(resized).to(device).permute(2, 0, 1).contiguous()[None]
    return (channels / 255 - torch.tensor(mean, device=device)[:, None, None]) / torch.tensor(std, device=device)[
        :, None, None
    ]
