"""3DETR (Misra et al., 2021), the spatial encoder of 3UR-LLM (eq. 1-2) and the source of LIBA's detected boxes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.neighbours import nearest
from vl3d_ros.geometry.overlap import contains
from vl3d_ros.geometry.sampling import Points, sample
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.dense_head import EDGE_REACH, DenseHead, DensePredictions, vote
from vl3d_ros.models.detector.evidence import Evidence, collect_evidence
from vl3d_ros.models.detector.masked_encoder import MaskedEncoder
from vl3d_ros.models.detector.outputs import BoxPredictions, Detection, Objects, weighted_mean
from vl3d_ros.models.detector.own_points import Votes, own_points
from vl3d_ros.models.detector.queries import ProposedQueries, SampledQueries
from vl3d_ros.models.detector.query_decoder import QueryDecoder
from vl3d_ros.models.detector.second_look import SecondLook
from vl3d_ros.models.point_layers import EdgeConv, SetAbstraction, point_features


@dataclass(frozen=True)
class DetectorOutput:
    """`layers` has each decoder layer's predictions, and `dense` those of the input points at (B, N) `centres`.

    `points` are all that were read, and `proposals` the dense head's boxes, from which the queries started.
    """

    detection: Detection
    layers: list[BoxPredictions]
    dense: DensePredictions | None
    centres: Tensor
    points: Points
    proposals: Objects | None

    def votes(self) -> Votes:
        assert self.dense
        return Votes.of(self.points, self.dense)

    def evidence(self, votes: Votes) -> Evidence:
        assert self.proposals
        return collect_evidence(self.layers[-1], self.detection.queries.features, self.proposals, votes)


class ThreeDETR(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config = config
        self.abstraction = SetAbstraction(5 * config.colour, config.abstraction)
        local_layers = range(config.dense.layers_before if config.dense else 0)
        self.local_layers = nn.ModuleList(EdgeConv(config.abstraction.widths[-1], EDGE_REACH) for _ in local_layers)
        self.encoder = MaskedEncoder(config)
        self.dense_head = DenseHead(config, config.dense) if config.dense else None
        self.queries = ProposedQueries(config) if config.dense else SampledQueries(config)
        self.decoder = QueryDecoder(config)
        self.second_look = SecondLook(config, config.second_look) if config.second_look else None

    def forward(self, cloud: Points, detail: int = 1) -> DetectorOutput:
        """`detail` multiplies the numbers of points, tokens and objects."""
        config, usual = self.config, self.config.sampling
        sampling = replace(usual, points=detail * usual.points, centres=detail * usual.centres)
        point_index, centre_index = sample(cloud.xyz, sampling)
        points, centres = cloud.take(point_index), cloud.take(centre_index)
        groups = self.abstraction.group(centres.xyz, points.xyz)
        fine = self.abstraction(groups, point_features(points) if config.colour else None)
        fine = fine.type_as(self.decoder.norm.weight)

        if isinstance(self.queries, ProposedQueries):
            assert config.dense and self.dense_head
            neighbours = nearest(centres.xyz, centres.xyz, config.dense.neighbours)
            for layer in self.local_layers:
                fine = layer(fine, centres.xyz, neighbours)
            xyz, tokens = self.encoder(centres.xyz, fine)
            dense = self.dense_head(centres.xyz, fine, neighbours, xyz, tokens)
            proposals = vote(dense, centres.colour, neighbours, detail * config.queries, config.dense.suppression_iou)
            states = self.decoder(self.queries.seed(xyz, tokens, proposals))
            layers = [self.queries.predict(state, proposals) for state in self._wanted(states)]
            colours = proposals.colours
        else:
            dense, proposals = None, None
            bounds = torch.stack(points.xyz.aminmax(dim=1), 1)
            xyz, tokens = self.encoder(centres.xyz, fine)
            states = self.decoder(self.queries.seed(xyz, tokens, bounds))
            layers = [self.queries.predict(state, xyz, bounds) for state in self._wanted(states)]
            colours = weighted_mean(contains(layers[-1].boxes.detach(), centres.xyz, 0.02), centres.colour)

        last = layers[-1]
        queries = Objects(last.boxes, last.scores(), last.classes(), colours, states[-1])
        if proposals and config.boxes_from == "dense":
            queries = replace(proposals, features=states[-1])
        detection = Detection(xyz, tokens, queries, queries.distinct(detail * config.objects, config.suppression_iou))
        return DetectorOutput(detection, layers, dense, centre_index, points, proposals)

    def detect(self, cloud: Points, detail: int = 1) -> Detection:
        """The objects after the second look, if there is one, and with their own points, if there is a dense head."""
        output = self(cloud, detail)
        if output.dense is None:
            return output.detection
        votes, queries, objects = output.votes(), output.detection.queries, output.detection.objects
        if self.second_look:
            evidence = output.evidence(votes)
            revised = self.second_look(evidence)
            scores = self.second_look.final_scores(revised, evidence)
            queries = replace(queries, boxes=revised.boxes, scores=scores, classes=revised.classes())
            objects = queries.distinct(detail * self.config.objects, self.config.suppression_iou)
        return replace(output.detection, queries=queries, objects=replace(objects, points=own_points(objects, votes)))

    def _wanted(self, states: list[Tensor]) -> list[Tensor]:
        """Only the loss reads the earlier layers."""
        return states if self.training else states[-1:]
