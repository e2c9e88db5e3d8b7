"""The name matcher and the reader, which the grounder and the answerer both use."""

from __future__ import annotations

import torch

from vl3d_ros.models import checkpoint
from vl3d_ros.models.checkpoint import Checkpoint
from vl3d_ros.models.downloads import hub_models
from vl3d_ros.models.entries import embed_names, match_names, read_request, survey_room
from vl3d_ros.models.names import NameDescriber, Names
from vl3d_ros.models.network import Exports, Network
from vl3d_ros.models.onnx_runtime import LANGUAGE, OnnxExports
from vl3d_ros.models.reader.words import WordingReader
from vl3d_ros.perception.scene import Scene

# What the exports are made from. A config holds the digest of its weights.
_EXPORT_INPUTS = ("weights/*/config.json", "models/**/*.py", "geometry/*.py", "exporting.py")


class SharedModels:
    def __init__(self, names: Checkpoint, reader: Checkpoint, device: torch.device, exports: Exports | None) -> None:
        self.is_padded = device.type == "cuda"  # So that a few CUDA graphs serve all requests.
        matcher = Network(names.build, device, exports if names.is_starter else None)
        self.describe = NameDescriber(names.config, matcher.entry(embed_names), lambda: device)
        self.chances = matcher.entry(match_names, graphed=True)
        network = Network(reader.build, device, exports if reader.is_starter else None)
        self.wording = WordingReader(reader.config, self.is_padded)
        self.survey, self.read = network.entry(survey_room, graphed=True), network.entry(read_request, graphed=True)

    def labels_of(self, scene: Scene) -> Names:
        return scene.memo(self.describe, lambda: self.describe(scene.tensors.labels))


def starter_exports(device: torch.device) -> OnnxExports | None:
    """Those of all the starter's language models. A sentence is too little work to share between threads."""
    starter, package = checkpoint.find(None).values(), checkpoint.STARTER.parent
    names = dict.fromkeys(name for model in starter for name in hub_models(model.config))
    inputs = [path for pattern in _EXPORT_INPUTS for path in sorted(package.glob(pattern))]
    return OnnxExports.of(LANGUAGE, device, names, inputs, threads=1)
