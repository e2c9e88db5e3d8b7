"""The projections that only LIBA's alignment losses read. They are saved, so that fine-tuning can go on from them."""

from __future__ import annotations

from torch import nn

from vl3d_ros.models.layers import mlp
from vl3d_ros.models.liba.config import LibaConfig

SHARED_WIDTH = 64
SCENE_TEXT_BLOCKS = (1, 2)  # Eq. 6 sums over blocks 2 to L_b - 1.


class AlignmentHeads(nn.Module):
    def __init__(self, config: LibaConfig, text_width: int) -> None:
        super().__init__()
        self.token_position = nn.Linear(config.width, config.max_tokens + 1)
        self.query, self.word = (mlp(config.width, SHARED_WIDTH, SHARED_WIDTH) for _ in range(2))
        self.scene = nn.ModuleList(nn.Linear(config.blocks[i].widths[-1], SHARED_WIDTH) for i in SCENE_TEXT_BLOCKS)
        self.caption = nn.ModuleList(nn.Linear(text_width, SHARED_WIDTH) for _ in SCENE_TEXT_BLOCKS)
