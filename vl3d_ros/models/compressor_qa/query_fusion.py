"""3D query fusion (eq. 9-11)."""

from __future__ import annotations

from torch import Tensor, nn

from vl3d_ros.geometry.sampling import gather


class QueryFusion(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, width)

    def forward(self, queries: Tensor, objects: Tensor, priority: Tensor) -> Tensor:
        """Adds each sample's own foremost objects, best first, to its (Q, N, D) learned queries."""
        scores, index = (part[:, : queries.shape[1]] for part in priority.sort(descending=True, stable=True))
        fused = self.projection(gather(objects, index)) * (scores[..., None] > 0)
        return queries + nn.functional.pad(fused, (0, 0, 0, queries.shape[1] - fused.shape[1]))
