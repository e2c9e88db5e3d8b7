"""LIBA's losses: boxes, roles, EDA's two alignments, and the multi-level scene-text loss (eq. 6)."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from vl3d_ros.geometry.overlap import iou, pairwise_iou
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.liba.alignment_heads import AlignmentHeads
from vl3d_ros.models.liba.cross_decoder import QueryPredictions
from vl3d_ros.models.liba.liba import LibaOutput
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_training.losses.matching import box_losses, match, mean_over_layers, weighted

TEMPERATURE = 0.07
RIGHT_IOU = 0.25
SEEDS_PER_TARGET = 4


@dataclass(frozen=True)
class Referents:
    """The objects that each sentence involves: `boxes` (Q, T, 6), and `roles` (Q, T, 3) as in QueryPredictions.

    `plural` is (Q,). `complete` (Q,) says whether all objects of the target's kind and all anchors are listed.
    """

    boxes: Tensor
    roles: Tensor
    plural: Tensor
    complete: Tensor


def grounding_losses(
    output: LibaOutput, heads: AlignmentHeads, sentences: Sentences, truth: Referents, seeds: Tensor, rooms: Tensor
) -> dict[str, Tensor]:
    """`seeds` (Q, S, 3) are the seeds' positions, and `rooms` (Q,) tells which sentences share a room."""
    last = output.layers[-1]
    real = last.roles[..., 0] > -30
    cost = -2 * pairwise_iou(last.boxes, truth.boxes, generalised=True) - 0.5 * last.roles[..., 1:2].sigmoid()
    assigned = match(cost + 9 * ~real[..., None], truth.roles.any(-1))
    boxes = gather(truth.boxes, assigned.clamp(min=0))
    roles = gather(truth.roles, assigned.clamp(min=0)) * ((assigned >= 0) & real)[..., None]
    overlap = iou(last.boxes.detach(), boxes)
    # Among detected boxes, one that misses its object is wrong. Seeds alone have yet to learn to hit anything.
    objects, count = output.selection.objects.shape[1], output.selection.chosen.shape[1]
    detected = objects > 0 and objects + count == last.boxes.shape[1]
    earned = roles * (overlap / RIGHT_IOU).clamp(0 if detected else 0.5, 1)[..., None].square()

    boxed = roles.any(-1).float() * (overlap > 0.1 if detected else 1)
    layers = [
        _role_losses(layer, earned, real, truth) | box_losses(layer.boxes, boxes, boxed) for layer in output.layers
    ]
    losses = mean_over_layers(layers) | _alignment_losses(last.states, output.text, heads, sentences, earned, real)
    proposed = box_losses(output.proposals[:, -count:], boxes[:, -count:], roles[:, -count:].any(-1).float())
    right = (roles[..., 0] & (overlap >= RIGHT_IOU)).sum(1)
    verdict = torch.stack([right > 0, right > 1, truth.plural], 1).float()
    losses |= {
        "proposal": proposed["centre"] + proposed["giou"],
        "verdict": bce(output.verdict, verdict) * 3,
        "seeds": _seed_loss(output.selection.logits, seeds, truth),
        "scene_text": scene_text_loss(output.levels, heads, sentences.said.tokens.mask, rooms),
    }
    if (fit := output.selection.fit(real.shape[1])) is not None:
        wrong = bce(fit, earned[..., 1], reduction="none") * real
        losses["attributes"] = weighted(wrong.sum(1), truth.complete.float())
    if (attributes := output.selection.attributes) and attributes.language_loss is not None:
        losses["language_model"] = attributes.language_loss
    return losses


def _role_losses(layer: QueryPredictions, earned: Tensor, real: Tensor, truth: Referents) -> dict[str, Tensor]:
    each = (bce(layer.roles, earned, reduction="none") * real[..., None]).sum(1)
    # When the sentence cannot be resolved, an object of the right kind is still the best guess.
    wanted = earned[..., 0] + 0.02 * earned[..., 1]
    total = wanted.sum(1)
    ranking = -(wanted * layer.roles[..., 0].log_softmax(1)).sum(1) / total.clamp(min=1e-6)
    return {
        "target": each[:, 0].mean(),
        "ranking": weighted(ranking, (10 * total).clamp(max=1)),
        "roles": weighted(each[:, 1:].sum(1), truth.complete.float()),
    }


def _alignment_losses(
    states: Tensor, text: Tensor, heads: AlignmentHeads, sentences: Sentences, earned: Tensor, real: Tensor
) -> dict[str, Tensor]:
    """A target aims at its noun, attributes and relations, an anchor at the other nouns, and the rest at no token."""
    mask = sentences.said.tokens.mask
    spans = [sentences.heads[:, 0], sentences.phrases[:, 0], sentences.relations.any(1), sentences.heads[:, 1:].any(1)]
    noun, phrase, relation, others = (functional.normalize(span.float(), 1, -1)[:, None] for span in spans)
    aims = earned[..., :1] * (0.6 * noun + 0.3 * phrase + 0.1 * relation) + earned[..., 2:] * others
    aims = functional.normalize(torch.cat([aims, (1 - aims.sum(-1, keepdim=True)).clamp(min=0)], -1), 1, -1)
    weights = real * (1 - 0.9 * aims[..., -1])
    allowed = functional.pad(mask, (0, 1), value=True)[:, None]

    by_position = heads.token_position(states).float()
    by_position = torch.cat(
        [functional.pad(by_position[..., :-1], (0, 16))[..., : mask.shape[1]], by_position[..., -1:]], -1
    )
    queries, words = functional.normalize(heads.query(states), dim=-1), functional.normalize(heads.word(text), dim=-1)
    likeness = functional.pad((queries @ words.mT).float() / TEMPERATURE, (0, 1))
    position, to_words = (
        -(aims * x.masked_fill(~allowed, -1e4).log_softmax(-1)).sum(-1) for x in (by_position, likeness)
    )
    to_queries = -likeness[..., :-1].masked_fill(~real[..., None], -1e4).log_softmax(1)
    semantic = (weighted(to_words, weights) + weighted(to_queries, aims[..., :-1])) / 2
    return {"position_alignment": weighted(position, weights), "semantic_alignment": semantic}


def _seed_loss(logits: Tensor, seeds: Tensor, truth: Referents) -> Tensor:
    """A focal loss that picks the seeds nearest each target's centre, in units of its size."""
    distance = ((seeds[:, None] - truth.boxes[:, :, None, :3]) / (truth.boxes[:, :, None, 3:] + 0.1)).norm(dim=-1)
    near = torch.zeros_like(distance).scatter(2, distance.topk(SEEDS_PER_TARGET, largest=False)[1], 1)
    wanted = (near * truth.roles[..., :1]).amax(1)
    focus = (logits.sigmoid() - wanted).square() * (0.75 - 0.5 * wanted)
    return (focus * bce(logits, wanted, reduction="none")).sum() / wanted.sum().clamp(min=1)


def scene_text_loss(levels: list[tuple[Tensor, Tensor]], heads: AlignmentHeads, mask: Tensor, rooms: Tensor) -> Tensor:
    """Eq. 6. Another sentence about the same room is no negative, so those pairs are masked."""
    own = torch.arange(len(rooms), device=rooms.device)
    ignored = (rooms[:, None] == rooms) & (own[:, None] != own)
    total = mask.new_zeros((), dtype=torch.float32)
    for (points, text), to_scene, to_caption in zip(levels, heads.scene, heads.caption, strict=True):
        scene, caption = to_scene(points).amax(1), to_caption(text).masked_fill(~mask[..., None], -1e4).amax(1)
        logits = (functional.normalize(scene, dim=-1) @ functional.normalize(caption, dim=-1).T).float() / TEMPERATURE
        logits = logits.masked_fill(ignored, -1e4)
        total = total + functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)
    return total
