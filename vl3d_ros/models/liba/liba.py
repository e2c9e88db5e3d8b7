"""LIBA (Wang et al., 2025): Language Instructed multi-granularity Bridge Assistant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.layers import mlp, working_dtype, zeroed
from vl3d_ros.models.liba.alignment_heads import AlignmentHeads
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.liba.cross_decoder import CrossDecoder, QueryPredictions, Streams
from vl3d_ros.models.liba.cross_encoder import CrossEncoderLayer
from vl3d_ros.models.liba.dynamic_bridge_adapter import DynamicBridgeAdapter
from vl3d_ros.models.liba.lcom import LCOM
from vl3d_ros.models.liba.llm_hqs import LLMHQS, Selection
from vl3d_ros.models.liba.pointnet import PointNet2, Pyramid
from vl3d_ros.models.liba.sentences import SentenceReader, Sentences
from vl3d_ros.models.liba.text_encoder import TextEncoder
from vl3d_ros.models.objects import Labelled, ObjectEmbedding, pair_features, place_features
from vl3d_ros.models.text import Tokens, Utterances, embed_labels, label_tokens, masked_mean

# Metres.
SEED_BOX_SIZE, SEED_OFFSET_SCALE, SURROUNDINGS_RADIUS = 0.5, 0.3, 0.25
SURROUNDINGS_WEIGHT = 0.3


class Scales(NamedTuple):
    """The features of point blocks 2, 3 and 4, each brought to the seeds."""

    low: Tensor
    middle: Tensor
    high: Tensor


@dataclass(frozen=True)
class LibaOutput:
    """`layers[-1]` is the prediction, and `verdict` (Q, 3) the logits of found, several found, and plural.

    The rest serves the losses: `levels` has the points' and the text's features at blocks 2 and 3 before any bridge
    has mixed them, and `proposals` (Q, M, 6) the boxes that the queries began with.
    """

    layers: list[QueryPredictions]
    verdict: Tensor
    proposals: Tensor
    selection: Selection
    text: Tensor
    levels: list[tuple[Tensor, Tensor]]


class LIBA(nn.Module):
    def __init__(self, config: LibaConfig) -> None:
        super().__init__()
        self.config, self.read = config, SentenceReader(config)
        self.pointnet, self.text_encoder = PointNet2(config), TextEncoder(config.text_encoder)
        width, text_width, word_width = config.width, self.text_encoder.width, self.text_encoder.table.embedding_dim
        self.dba = nn.ModuleList(DynamicBridgeAdapter(config, i, text_width) for i in (1, 2, 3) if config.dba)
        self.scales = nn.ModuleList(nn.Linear(block.widths[-1], width) for block in config.blocks[1:])
        self.text_in = nn.Sequential(nn.Linear(2 * text_width, width), nn.LayerNorm(width))
        self.lcom = LCOM(width, config.heads) if config.lcom else None
        self.place = mlp(20, width // 2, width)
        self.cross_encoder = nn.ModuleList(
            CrossEncoderLayer(width, config.heads, config.hidden, config.dropout) for _ in range(config.encoder_layers)
        )
        self.seed_norm, self.text_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.box_norm = nn.LayerNorm(width, elementwise_affine=config.boxes != "none")
        self.object_embedding = None if config.boxes == "none" else ObjectEmbedding(word_width, width)
        self.llm_hqs = LLMHQS(config, self.read.llm_tokenizer, word_width)
        self.proposal = zeroed(mlp(width, width // 2, 6))
        self.cross_decoder = CrossDecoder(config)
        self.verdict = mlp(2 * width + 3, width // 2, 3)
        self.alignment = AlignmentHeads(config, text_width)

    def embed_labels(self, labels: Sequence[str]) -> Tensor:
        table = self.text_encoder.table
        return embed_labels(table, label_tokens(self.read.tokenizer, labels, table.weight.device))

    def forward(
        self, pyramid: Pyramid, objects: Labelled, sentences: Sentences, names: Tokens | None = None
    ) -> LibaOutput:
        """One scene for each sentence. `pyramid` comes from `self.pointnet`, once a scene."""
        said, mask = sentences.said, sentences.said.tokens.mask
        scales, text, levels = self._backbones(pyramid, said.tokens)  # With DBA between them, eq. 1-3.
        seeds = scales.low + scales.middle + scales.high
        if self.lcom:
            seeds = seeds + self.lcom(*scales, text, mask)
        seed_boxes = nn.functional.pad(pyramid.xyz, (0, 3), value=SEED_BOX_SIZE)
        seeds = seeds + self.place(place_features(seed_boxes, pyramid.extent, said.viewer).type_as(seeds))
        for layer in self.cross_encoder:
            seeds, text = layer(seeds, text, mask)
        seeds, text = self.seed_norm(seeds), self.text_norm(text)

        object_tokens = self._object_tokens(objects, pyramid, scales, seeds, said, text)
        selection = self.llm_hqs(object_tokens, objects, seeds, text, sentences, names)  # Eq. 4-5.
        queries, proposals, streams = self._queries(selection, pyramid, objects, sentences, seeds, text)
        layers = self.cross_decoder(queries, proposals.detach(), streams, selection.fit(queries.shape[1]))
        return LibaOutput(layers, self._verdict(layers[-1], text, mask), proposals, selection, text, levels)

    def _object_tokens(
        self, objects: Labelled, pyramid: Pyramid, scales: Scales, seeds: Tensor, said: Utterances, text: Tensor
    ) -> Tensor:
        """Our form of EDA's stream of detected boxes: each also takes in the points round it."""
        if self.object_embedding is None:
            return seeds[:, :0]
        objects = objects if self.config.with_reader else objects.unmatched()
        tokens = self.object_embedding(objects, pyramid.extent, said, self.text_encoder.table(said.tokens.ids), text)
        distance = torch.cdist(objects.boxes[..., :3], pyramid.xyz)
        pooling = SURROUNDINGS_WEIGHT * (-(distance / SURROUNDINGS_RADIUS).square() / 2).softmax(-1)
        if self.lcom:  # A detected box is modulated like a seed.
            low, middle, high = (pooling.type_as(scale) @ scale for scale in scales)
            tokens = tokens + self.lcom(tokens + low, middle, tokens + high, text, said.tokens.mask)
        return tokens + pooling.type_as(seeds) @ seeds

    def _backbones(self, pyramid: Pyramid, tokens: Tokens) -> tuple[Scales, Tensor, list[tuple[Tensor, Tensor]]]:
        """Blocks 2 to 4 of both backbones with the bridges between them, brought to the seeds and the model's width."""
        encoder, mask, state = self.text_encoder, tokens.mask, None
        embedded = encoder.embed(tokens)
        points, text = pyramid.second, encoder.block(1, encoder.block(0, embedded, mask), mask)
        scales, levels = [], [(points, text)]
        for step in range(3):
            scales.append(points)
            if self.dba:
                state = self.dba[step](points, text, state, pyramid.xyz, pyramid.graphs[step], mask)
            if step < 2:
                points = pyramid.third if step == 0 else self.pointnet.fourth(pyramid.fourth, points)
                text = encoder.block(step + 2, text, mask)
                levels.append((points, text))
            if state is not None:
                points, text = self.dba[step].update(state, points, text)  # type: ignore[operator]
        low, middle, high = (project(scale) for project, scale in zip(self.scales, [*scales[:2], points], strict=True))
        middle, high = (up.type_as(x) @ x for up, x in zip(pyramid.upsampling, (middle, high), strict=True))
        return Scales(low, middle, high), self.text_in(torch.cat([text, embedded], -1)), levels[:2]

    def _queries(
        self,
        selection: Selection,
        pyramid: Pyramid,
        objects: Labelled,
        sentences: Sentences,
        seeds: Tensor,
        text: Tensor,
    ) -> tuple[Tensor, Tensor, Streams]:
        """The queries, the boxes that they start from, and what they attend to. Detected boxes come first."""
        config, said, count = self.config, sentences.said, selection.objects.shape[1]
        queries = gather(selection.seeds, selection.chosen)
        offset, log_size = self.proposal(queries).float().chunk(2, -1)
        centres = gather(pyramid.xyz, selection.chosen) + SEED_OFFSET_SCALE * offset
        proposals = torch.cat([centres, SEED_BOX_SIZE * log_size.clamp(-3, 2.5).exp()], -1)
        queries = queries + self.place(place_features(proposals.detach(), pyramid.extent, said.viewer).type_as(queries))

        first = 0 if config.boxes == "queries" else count
        boxes = torch.cat([objects.boxes[:, :count], proposals], 1)
        real = nn.functional.pad(objects.present[:, :count], (0, config.queries), value=True)
        query_pairs = box_pairs = None
        if config.relative_geometry:
            pairs = pair_features(boxes.detach(), pyramid.extent, said.viewer).to(working_dtype(text))
            query_pairs, box_pairs = pairs[:, first:, first:], pairs[:, first:, :count].contiguous()
        stream = self.box_norm(selection.objects) if count else None
        streams = Streams(
            real[:, first:], text, said.tokens.mask, stream, real[:, :count], seeds, query_pairs, box_pairs
        )
        return torch.cat([selection.objects[:, first:], queries], 1), boxes[:, first:], streams

    def _verdict(self, last: QueryPredictions, text: Tensor, mask: Tensor) -> Tensor:
        """Our addition: the two best scores, corrected by the best query and the sentence."""
        match = last.roles[..., 0].detach()
        best = (match.softmax(-1)[:, None].type_as(last.states) @ last.states)[:, 0]
        strongest = nn.functional.pad(match, (0, 2), value=-30).topk(3)[0].clamp(min=-8).type_as(best)
        correction = self.verdict(
            torch.cat([best, masked_mean(text, mask[:, None])[:, 0].type_as(best), strongest / 4], -1)
        )
        return correction.float() + nn.functional.pad(strongest[:, :2], (0, 1))
