"""The optimiser and its schedule."""

from __future__ import annotations

import math
from collections import defaultdict

import torch
from torch import Tensor, nn

from vl3d_ros.models.checkpoint import SECOND_LOOK
from vl3d_training.recipe import Optimiser

MOMENTUM = 0.95


class Muon(torch.optim.AdamW):
    """AdamW, except that the matrices of groups marked `orthogonal` follow their orthogonalised momentum.

    These small networks learn much more in a short run that way. Steps are scaled to AdamW's, so one rate serves.
    Unlike torch.optim.Muon it takes all matrices of one shape together, since launches are most of a step's time.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if not group["orthogonal"]:
                continue
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for shape, weights in by_shape.items():
                for weight in weights:
                    if not self.state[weight]:
                        self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                momenta, gradients = [self.state[w]["momentum"] for w in weights], [w.grad for w in weights]
                torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
                torch._foreach_lerp_(gradients, momenta, MOMENTUM)
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                update = _orthogonalise(torch.stack(gradients)).unbind()
                torch._foreach_add_(weights, update, alpha=-0.2 * math.sqrt(max(shape)) * group["lr"])
                for weight in weights:
                    weight.grad = None  # AdamW then passes over it.
        super().step()


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, with the coefficients of Jordan et al. (2024)."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT.contiguous()
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


def build_optimiser(model: nn.Module, settings: Optimiser) -> Muon:
    groups: dict[tuple[float, bool, bool, bool], list[Tensor]] = defaultdict(list)
    for name, parameter in model.named_parameters():
        scale = next((scale for prefix, scale in settings.lr_scales.items() if name.startswith(prefix)), 1.0)
        if not scale:
            parameter.requires_grad_(False)
        if parameter.requires_grad:
            orthogonal = settings.method == "muon" and name.endswith("weight") and parameter.ndim == 2
            orthogonal = orthogonal and min(parameter.shape) >= 32
            # The second look's groups come last, so a state that was saved without it keeps its numbering.
            groups[scale, parameter.ndim > 1, orthogonal, name.startswith(SECOND_LOOK)].append(parameter)
    described = [
        {"params": params, "scale": scale, "weight_decay": settings.weight_decay * decays, "orthogonal": orthogonal}
        for (scale, decays, orthogonal, _), params in groups.items()
    ]
    return Muon(described, settings.lr, betas=(0.9, 0.98 if settings.method == "muon" else 0.999))


def learning_rate(settings: Optimiser, step: int, progress: float) -> float:
    """`progress` runs from 0 to 1. The linear schedule holds its rate for the first third."""
    share = {
        "linear": min(1.5 * (1 - progress), 1),
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
        "step": 0.1 ** sum(progress >= cut for cut in settings.cuts),
    }[settings.schedule]
    return (settings.final_lr + share * (settings.lr - settings.final_lr)) * min(
        (step + 1) / max(settings.warmup, 1), 1
    )
