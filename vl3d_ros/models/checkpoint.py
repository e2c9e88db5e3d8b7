"""A model on disk: a folder with its own trained tensors as safetensors, beside a versioned JSON config."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor, nn

from vl3d_ros import files
from vl3d_ros.errors import InputError, ModelError
from vl3d_ros.geometry.operators import cause
from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.compressor_qa.three_ur_llm import ThreeURLLM
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.mask3d.config import Mask3DConfig
from vl3d_ros.models.mask3d.mask3d import Mask3D
from vl3d_ros.models.migration import migrated
from vl3d_ros.models.names import NameMatcher, NamesConfig
from vl3d_ros.models.reader.config import ReaderConfig
from vl3d_ros.models.reader.reader import Reader
from vl3d_ros.schema import from_dict

FORMAT_VERSION = 2
CONFIG, WEIGHTS = "config.json", "model.safetensors"
# A detector's second look has a file of its own, so that training it leaves the first stage's digest as it was.
SECOND_LOOK, SECOND_LOOK_WEIGHTS = "second_look.", "second_look.safetensors"
STARTER = Path(__file__).resolve().parents[1] / "weights"
RELEASED_DETECTOR = STARTER / "detector_0.1.0"  # Users' answerers and unfinished runs of that release read it.
ROLES = ("detector", "grounder", "answerer")
SHARED_ROLES = ("names", "reader")  # The grounder and the answerer both use these.
ARCHITECTURES: dict[str, tuple[str, type[Any], type[Any]]] = {
    "3detr": ("detector", DetectorConfig, ThreeDETR),
    "mask3d": ("detector", Mask3DConfig, Mask3D),
    "names": ("names", NamesConfig, NameMatcher),
    "reader": ("reader", ReaderConfig, Reader),
    "liba": ("grounder", LibaConfig, LIBA),
    "3ur-llm": ("answerer", AnswererConfig, ThreeURLLM),
}


@dataclass(frozen=True)
class Checkpoint:
    """`digest` is the SHA-256 of the tensors' file. An answerer that reads a `detector` records that one's."""

    folder: Path
    architecture: str
    config: Any
    digest: str
    detector: str | None
    second_look_digest: str | None = None

    @staticmethod
    def open(folder: Path) -> Checkpoint:
        try:
            stored = json.loads((folder / CONFIG).read_bytes())
            version, architecture = stored["format_version"], stored["architecture"]
            if version not in range(1, FORMAT_VERSION + 1):
                raise InputError(f"its format version is {version}; this release reads 1 to {FORMAT_VERSION}")
            settings = migrated(version, architecture, stored["config"])
            config = from_dict(ARCHITECTURES[architecture][1], settings, "config")
            digests = stored["sha256"], stored["detector_sha256"], stored.get("second_look_sha256")
            return Checkpoint(folder, architecture, config, *digests)
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ModelError(f"the checkpoint config {folder / CONFIG} is damaged or unreadable: {reason}") from None

    @property
    def is_starter(self) -> bool:
        return self.folder.parent == STARTER

    def tensors(self) -> dict[str, Tensor]:
        tensors = self._read(WEIGHTS, self.digest)
        if self.second_look_digest:
            tensors |= self._read(SECOND_LOOK_WEIGHTS, self.second_look_digest)
        return tensors

    def _read(self, name: str, digest: str) -> dict[str, Tensor]:
        try:
            data = (self.folder / name).read_bytes()
            if hashlib.sha256(data).hexdigest() != digest:
                raise ValueError(f"its checksum is not the one in {CONFIG}")
            return safetensors.torch.load(data)
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"the checkpoint {self.folder / name} is damaged or unreadable: {error}") from None

    def build(self, config: Any = None) -> Any:
        """The model in evaluation mode. A `config` that switches modules off leaves their tensors out."""
        tensors = self.tensors()
        model = ARCHITECTURES[self.architecture][2](config or self.config)
        shapes = {name: tensor.shape for name, tensor in own_tensors(model).items()}
        wrong = [name for name, shape in shapes.items() if name not in tensors or tensors[name].shape != shape]
        if wrong := wrong or ([] if config else sorted(tensors.keys() - shapes.keys())):
            raise ModelError(f"the checkpoint {self.folder} is damaged: the tensor {wrong[0]} does not fit its config")
        model.load_state_dict(tensors, strict=False)
        return model.eval()


def own_tensors(model: nn.Module) -> dict[str, Tensor]:
    """The model's state without its hub models, but with their LoRA adapters."""
    hub = tuple(f"{name}." for name, module in model.named_modules() if hasattr(module, "save_pretrained"))
    return {name: value for name, value in model.state_dict().items() if "lora_" in name or not name.startswith(hub)}


def save(model: Any, folder: Path, detector: str | None = None, half: bool = False) -> None:
    """Replace the checkpoint in `folder`, never leaving a partial one. `half` stores matrices in 16 bits."""
    tensors = {name: t.half() if half and t.ndim > 1 else t for name, t in own_tensors(model).items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    second_look = {name: tensors.pop(name) for name in list(tensors) if name.startswith(SECOND_LOOK)}
    data = safetensors.torch.save(tensors)
    described = {
        "format_version": FORMAT_VERSION,
        "architecture": next(name for name, (_, _, kind) in ARCHITECTURES.items() if type(model) is kind),
        "sha256": hashlib.sha256(data).hexdigest(),
        "detector_sha256": detector,
        "config": asdict(model.config),
    }
    with files.new_folder(folder) as draft:
        (draft / WEIGHTS).write_bytes(data)
        if second_look:
            (draft / SECOND_LOOK_WEIGHTS).write_bytes(data := safetensors.torch.save(second_look))
            described["second_look_sha256"] = hashlib.sha256(data).hexdigest()
        (draft / CONFIG).write_text(json.dumps(described, indent=1) + "\n", encoding="utf-8")


def find(checkpoint: str | Path | None) -> dict[str, Checkpoint]:
    """The models, by role, of the starter weights, a hub id, one model's folder, or a folder of those named by role."""
    folder = STARTER if checkpoint in (None, "starter") else Path(checkpoint or "").expanduser()
    if not folder.is_dir():
        folder = _download(str(checkpoint))
    found = [
        Checkpoint.open(path)
        for path in (folder, *(folder / role for role in ROLES + SHARED_ROLES))
        if _holds_model(path)
    ]
    if not found:
        raise ModelError(f"{folder} is not a checkpoint: it has no {CONFIG}, nor a folder named {', '.join(ROLES)}")
    return {ARCHITECTURES[model.architecture][0]: model for model in found}


def with_starter(checkpoint: str | Path | None) -> dict[str, Checkpoint]:
    """The checkpoint's models, and the starter's for any role that it lacks and that fits its detector."""
    own = find(checkpoint)
    found = find(None) | own
    if "detector" not in own:
        found["detector"] = starter_detector(found["answerer"].detector)
    if found["answerer"].detector not in (None, found["detector"].digest):
        if "answerer" in own:
            raise ModelError(
                f"{own['answerer'].folder} was trained with another detector than {found['detector'].folder}"
            )
        del found["answerer"]
    return found


def starter_detector(digest: str | None) -> Checkpoint:
    """Today's, unless the digest is that of the one that 0.1.0 shipped."""
    released = Checkpoint.open(RELEASED_DETECTOR)
    return released if digest == released.digest else Checkpoint.open(STARTER / "detector")


def _holds_model(folder: Path) -> bool:
    return (folder / CONFIG).exists() or (folder / WEIGHTS).exists()


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    patterns = ["*.json", "*.safetensors"]
    try:
        try:
            return Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        except LocalEntryNotFoundError:
            return Path(snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise ModelError(
            f"the checkpoint {name} is no folder, and the hub did not supply it ({cause(error)})"
        ) from None
