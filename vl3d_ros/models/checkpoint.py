"""A model on disk: a folder with its own trained tensors as safetensors, beside a versioned JSON config."""

from __future__ import annotations

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor, nn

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
from vl3d_ros.schema import from_dict

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"
STARTER = Path(__file__).resolve().parents[1] / "weights"
ROLES = ("detector", "grounder", "answerer")
ARCHITECTURES: dict[str, tuple[str, type[Any], type[Any]]] = {
    "3detr": ("detector", DetectorConfig, ThreeDETR),
    "mask3d": ("detector", Mask3DConfig, Mask3D),
    "liba": ("grounder", LibaConfig, LIBA),
    "3ur-llm": ("answerer", AnswererConfig, ThreeURLLM),
}


@dataclass(frozen=True)
class Checkpoint:
    """`digest` is the SHA-256 of the tensors' file. An answerer records that of the `detector` that it reads."""

    folder: Path
    architecture: str
    config: Any
    digest: str
    detector: str | None

    @staticmethod
    def open(folder: Path) -> Checkpoint:
        try:
            stored = json.loads((folder / CONFIG).read_bytes())
            if stored["format_version"] != FORMAT_VERSION:
                raise InputError(
                    f"its format version is {stored['format_version']}; this release reads {FORMAT_VERSION}"
                )
            config = from_dict(ARCHITECTURES[stored["architecture"]][1], stored["config"], "config")
            return Checkpoint(folder, stored["architecture"], config, stored["sha256"], stored["detector_sha256"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ModelError(f"the checkpoint config {folder / CONFIG} is damaged or unreadable: {reason}") from None

    def tensors(self) -> dict[str, Tensor]:
        try:
            data = (self.folder / WEIGHTS).read_bytes()
            if hashlib.sha256(data).hexdigest() != self.digest:
                raise ValueError(f"its checksum is not the one in {CONFIG}")
            return safetensors.torch.load(data)
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"the checkpoint {self.folder / WEIGHTS} is damaged or unreadable: {error}") from None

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
    data = safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})
    described = {
        "format_version": FORMAT_VERSION,
        "architecture": next(name for name, (_, _, kind) in ARCHITECTURES.items() if type(model) is kind),
        "sha256": hashlib.sha256(data).hexdigest(),
        "detector_sha256": detector,
        "config": asdict(model.config),
    }
    draft = folder.with_name(f".{folder.name}.draft")
    draft.mkdir(parents=True, exist_ok=True)
    (draft / WEIGHTS).write_bytes(data)
    (draft / CONFIG).write_text(json.dumps(described, indent=1) + "\n", encoding="utf-8")
    swap_in(draft, folder)


def swap_in(draft: Path, folder: Path) -> None:
    """A folder cannot be renamed over a full one, so the old one steps aside until the new one is in place."""
    old = folder.with_name(f".{folder.name}.old")
    if folder.exists():
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def find(checkpoint: str | Path | None) -> dict[str, Checkpoint]:
    """The models, by role, of the starter weights, a hub id, one model's folder, or a folder of those named by role."""
    folder = STARTER if checkpoint in (None, "starter") else Path(checkpoint or "").expanduser()
    if not folder.is_dir():
        folder = _download(str(checkpoint))
    found = [Checkpoint.open(path) for path in (folder, *(folder / role for role in ROLES)) if _holds_model(path)]
    if not found:
        raise ModelError(f"{folder} is not a checkpoint: it has no {CONFIG}, nor a folder named {', '.join(ROLES)}")
    return {ARCHITECTURES[model.architecture][0]: model for model in found}


def with_starter(checkpoint: str | Path | None) -> dict[str, Checkpoint]:
    """The checkpoint's models, and the starter's for any role that it lacks and that fits its detector."""
    own = find(checkpoint)
    found = own if len(own) == len(ROLES) else find(None) | own
    if found["answerer"].detector != found["detector"].digest:
        if "answerer" in own:
            raise ModelError(
                f"{own['answerer'].folder} was trained with another detector than {found['detector'].folder}"
            )
        del found["answerer"]
    return found


def _holds_model(folder: Path) -> bool:
    return (folder / CONFIG).exists() or (folder / WEIGHTS).exists()


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise ModelError(
            f"the checkpoint {name} is no folder, and the hub did not supply it ({cause(error)})"
        ) from None
