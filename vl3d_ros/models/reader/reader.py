"""The reader's forward pass: words, then the kinds that they name, the speaker's standpoint, and the objects."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.language.intents import Asked
from vl3d_ros.models.layers import mlp
from vl3d_ros.models.reader.config import ReaderConfig
from vl3d_ros.models.reader.geometry import NEVER, Furniture, Geometry, GeometryEncoder
from vl3d_ros.models.reader.pointer import Pointer
from vl3d_ros.models.reader.standpoint import Outlook, Standpoint
from vl3d_ros.models.reader.words import FOCUS, OWN_NODES, PEERS, PhraseEncoder, Wording, WordingReader


@dataclass(frozen=True)
class ReaderOutput:
    """For T requests in each of B rooms, with N phrases and K objects. Most are logits.

    `asked` (B, T, kinds) is what is asked for. `is_focus` and `is_needed` (B, T, N) say whether a phrase names the
    object asked about, and whether the request takes its object for granted. `kind` (B, T, K) is the chance that an
    object is of the kind asked about; `rank` and `fit` are as in `Pointed`; `anchor` (B, T, K) is the chance of being
    the second object of a distance or a side. `any_fits`, `several_fit`, `is_plural` and `is_situated` are (B, T), and
    `poses` (B, T, P, SECTORS) is where the words put the speaker.
    """

    asked: Tensor
    is_focus: Tensor
    is_needed: Tensor
    kind: Tensor
    rank: Tensor
    fit: Tensor
    anchor: Tensor
    any_fits: Tensor
    several_fit: Tensor
    is_plural: Tensor
    is_situated: Tensor
    poses: Tensor
    outlook: Outlook


class Reader(nn.Module):
    IN_FLOAT32 = ("geometry_encoder", "request", "roles", "implied_kind", "standpoint", "pointer", "verdict")

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.config, self.read = config, WordingReader(config)
        width = config.width
        self.phrase_encoder = PhraseEncoder(config)
        self.geometry_encoder = GeometryEncoder(config, self.phrase_encoder.encoder_width)
        self.request = mlp(width, width, len(Asked) + 2)
        self.roles = mlp(width, width // 2, 3)
        self.implied_kind = nn.Linear(width, config.object_width + 1)
        self.standpoint, self.pointer = Standpoint(width), Pointer(config)
        self.verdict = mlp(width + 4, width // 2, 2)

    def survey(self, furniture: Furniture) -> Geometry:
        """The part that no word changes."""
        with torch.autocast(furniture.boxes.device.type, enabled=False):
            return self.geometry_encoder(furniture)

    def forward(self, geometry: Geometry, wording: Wording, match: Tensor, told: Tensor | None = None) -> ReaderOutput:
        """`wording` has T requests for each room in turn, and `match` (B, T, N, K) is their phrases' match.

        In training, `told` (B, T, 5) may give the true pose of a situation, in the form of a viewer.
        """
        nodes = self.phrase_encoder(wording).unflatten(0, match.shape[:2])
        with torch.autocast(match.device.type, enabled=False):  # Metres need more digits than words do.
            real = functional.pad(wording.said.nouns.any(-1), (OWN_NODES, 0), value=True).view(nodes.shape[:3])
            request = nodes[:, :, FOCUS]
            asked, is_plural, is_situated = (2 * self.request(request)).split((len(Asked), 1, 1), -1)
            is_focus, is_needed, is_anchor = (2 * self.roles(nodes)).masked_fill(~real[..., None], NEVER).unbind(-1)

            kinds = self._kinds(nodes, is_focus, wording.named.view(match.shape[:3]), match, geometry)
            kinds = kinds * real[..., None]
            poses = self.standpoint(nodes, kinds, geometry)
            boxes, viewer = geometry.furniture.boxes, wording.said.viewer.unflatten(0, match.shape[:2])
            outlook = self.standpoint.outlook(poses.detach().exp(), geometry)
            outlook = outlook.where(is_situated[..., 0] > 0, Outlook.of(viewer, boxes))
            if told is not None:
                outlook = Outlook.of(told, boxes).where(told[..., 4] > 0, outlook)
            pointed = self.pointer(nodes, real, kinds, geometry, outlook)

            anchor = (is_anchor.softmax(-1)[..., None] * functional.normalize(pointed.beliefs, p=1, dim=-1)).sum(2)
            any_fits, several_fit = self._verdict(request, pointed.fit)
        return ReaderOutput(
            asked,
            is_focus[..., OWN_NODES:],
            is_needed[..., OWN_NODES:],
            kinds[:, :, FOCUS],
            pointed.rank,
            pointed.fit,
            anchor,
            any_fits,
            several_fit,
            is_plural[..., 0],
            is_situated[..., 0],
            poses,
            outlook,
        )

    def _kinds(self, nodes: Tensor, is_focus: Tensor, named: Tensor, match: Tensor, geometry: Geometry) -> Tensor:
        """(B, T, M, K). A phrase that names a kind has its match. For "thing to sleep on", the kind is learned."""
        query, bias = self.implied_kind(nodes).split(self.config.object_width, -1)
        implied = (query @ geometry.objects[:, None].mT * query.shape[-1] ** -0.5 + bias).sigmoid()
        named = functional.pad(named, (OWN_NODES, 0))[..., None]
        kinds = torch.where(named, functional.pad(match, (0, 0, OWN_NODES, 0)), implied)
        # The focus is of any kind that a focus phrase names, as in "which is nearer, the bed or the desk?".
        index = torch.arange(nodes.shape[2], device=nodes.device)
        chances = (is_focus - 3.0 * (index < OWN_NODES)).sigmoid()[..., None] * kinds
        focus = 1 - (1 - 0.999 * chances).log().sum(2, keepdim=True).exp()
        kinds = torch.where(((index == FOCUS) | (index == PEERS))[:, None], focus, kinds)
        return kinds * geometry.furniture.scores.sqrt()[:, None, None]

    def _verdict(self, request: Tensor, fit: Tensor) -> tuple[Tensor, ...]:
        best = functional.pad(fit.detach(), (0, 2), value=NEVER).topk(3)[0].clamp(min=-8)
        total = fit.detach().sigmoid().sum(-1, keepdim=True).clamp(max=4)
        return (best[..., :2] + 2 * self.verdict(torch.cat([request, best / 3, total], -1))).unbind(-1)
