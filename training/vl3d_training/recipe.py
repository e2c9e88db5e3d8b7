"""A recipe: the YAML file that says what to train, on what, and in which order."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast

import yaml
from omegaconf import Container, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from vl3d_ros import InputError
from vl3d_ros.schema import from_dict, require_positive

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Optimiser:
    """The rate rises for `warmup` steps, and then falls to `final_lr`. A "step" schedule cuts it tenfold at `cuts`."""

    method: Literal["adamw", "muon"] = "muon"
    lr: float = 2e-3
    final_lr: float = 0.0
    schedule: Literal["linear", "cosine", "step"] = "linear"
    cuts: tuple[float, ...] = ()
    """Shares of the whole run."""
    warmup: int = 50
    weight_decay: float = 0.05
    clip_norm: float = 1.0
    lr_scales: dict[str, float] = field(default_factory=dict)
    """Factors on the rate of the parameters whose names begin with each key. Zero freezes them."""

    def __post_init__(self) -> None:
        require_positive(self, "lr", "clip_norm")


@dataclass(frozen=True)
class Augmentation:
    """`turn` gives quarter turns and flips, except where a stored sentence depends on the view. Angles are degrees."""

    turn: bool = True
    yaw: float = 3.0
    tilt: float = 1.0
    scale: float = 0.08
    stretch: float = 0.0
    """How much each axis may be scaled beyond that, by itself."""
    askew_share: float = 0.06
    """The share of rooms whose walls are left at any angle."""
    colourless_share: float = 0.3
    colour_gain: float = 0.1


@dataclass(frozen=True)
class Stage:
    task: Literal["detector", "names", "reader", "grounder", "answerer"]
    train: tuple[str, ...]
    """Folders of prepared rooms. "@name" is a set of generated rooms of this recipe."""
    validate: tuple[str, ...] = ()
    architecture: str | None = None
    """One of the checkpoint architectures. The default is the task's own."""
    model: dict[str, object] = field(default_factory=dict)
    """Keys of the model's config. With `init`, they change that checkpoint's."""
    init: str | None = None
    detector: str | None = None
    """These two are checkpoints: a folder, a hub id, "starter", or "@name" for an earlier stage."""
    given_boxes: bool = False
    """Whether the grounder is told the true boxes, with the detector's labels, as in Nr3D's and Sr3D's protocol."""
    simulated: bool = False
    """Whether the true objects with random faults stand in for the detector, which is much quicker."""
    mislabelled_share: float = 0.0
    """The share of objects that are given a lookalike's class, as a detector does in rooms unlike its own."""
    text: Literal["generated", "stored"] = "generated"
    steps: int | None = None
    epochs: float | None = None
    rooms: int = 32
    """Rooms in one batch of one process, each with `texts` sentences or questions."""
    texts: int = 1
    points: int = 40_000
    """How many of a room's points the loader hands on."""
    fresh_rooms: int = 0
    """Rooms of each batch that are generated for it, with seeds that go on from the one generated set of `train`."""
    distorted_share: float = 0.0
    """The share of a detector's rooms that are bent, holed and recoloured."""
    accumulate: int = 1
    optimiser: Optimiser = field(default_factory=Optimiser)
    augmentation: Augmentation | None = field(default_factory=Augmentation)
    loss: dict[str, float] = field(default_factory=dict)
    """Changes to the task's loss weights."""
    validate_every: int = 1000
    validation_batches: int = 8
    save_every: int = 200

    def __post_init__(self) -> None:
        if (self.steps is None) == (self.epochs is None):
            raise InputError("steps or epochs must be set, and not both")
        length = "epochs" if self.steps is None else "steps"
        require_positive(self, length, "rooms", "texts", "points", "accumulate", "validate_every", "save_every")
        if self.fresh_rooms and not (0 < self.fresh_rooms <= self.rooms and self.steps and self.generated_set):
            raise InputError("fresh_rooms must be at most rooms, in a stage of some steps on one generated set")
        if self.task in ("grounder", "answerer") and self.detector is None:
            raise InputError(f"detector must name the checkpoint whose objects the {self.task} reads")

    @property
    def generated_set(self) -> str | None:
        """The name of the generated set, if it trains on that alone."""
        return self.train[0][1:] if len(self.train) == 1 and self.train[0].startswith("@") else None


@dataclass(frozen=True)
class Generated:
    """`rooms` generated rooms, with seeds from `seed` on. `lived_in` ones are harder."""

    rooms: int
    seed: int
    lived_in: bool = False


@dataclass(frozen=True)
class Recipe:
    output: str
    stages: dict[str, Stage]
    generated: dict[str, Generated] = field(default_factory=dict)
    shapes: tuple[str, ...] = ()
    """Shape libraries or mesh folders for the generated rooms."""
    seed: int = 0
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    """"auto" is bf16 on a GPU that has it."""
    workers: int | None = None
    """Loader processes. The default is one fewer than the cores on a GPU, and none on a CPU."""
    half_checkpoints: bool = False

    def __post_init__(self) -> None:
        earlier: list[str] = []
        for name, stage in self.stages.items():
            for names, known in (
                ((stage.init, stage.detector), earlier),
                (stage.train + stage.validate, self.generated),
            ):
                if unknown := [n for n in names if n and n.startswith("@") and n[1:] not in known]:
                    raise InputError(f"stages.{name} refers to {unknown[0]}, but only {list(known)} come before it")
            earlier.append(name)

    def checkpoint(self, name: str) -> str:
        return str(Path(self.output, name[1:], "last")) if name.startswith("@") else name

    def folders(self, names: Sequence[str]) -> list[Path]:
        return [Path(self.output, "rooms", n[1:]) if n.startswith("@") else Path(n).expanduser() for n in names]


def load_recipe(source: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """A file or a shipped recipe's name. An override is `dotted.key=value`, and `*` stands for every key of a level."""
    with _naming_errors(f"the recipe {source}"):
        config = _read(str(source), Path(), ())
    for override in overrides:
        pattern, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"an override looks like stages.detector.steps=100, not {override!r}")
        with _naming_errors(override):
            for key in _matching_keys(config, pattern):
                OmegaConf.update(config, key, yaml.safe_load(value), merge=False)
    data = _plain(config)
    if data.get("precision") is False:  # That is how YAML reads "no".
        data["precision"] = "no"
    # A stage or a set of rooms that is set to null is left out.
    for section in ("stages", "generated"):
        if isinstance(entries := data.get(section), dict):
            data[section] = {name: entry for name, entry in entries.items() if entry is not None}
    return from_dict(Recipe, data)


def merged(base: dict[str, object], changes: dict[str, object]) -> dict[str, object]:
    """Mappings are merged key by key, and any other value is replaced."""
    with _naming_errors("a model's settings"):
        return _plain(OmegaConf.merge(json.loads(json.dumps(base)), changes))  # As JSON, tuples become lists.


def _read(name: str, beside: Path, seen: tuple[Path, ...]) -> DictConfig:
    path = next((p.resolve() for p in (beside / name, RECIPES / f"{name}.yaml") if p.is_file()), None)
    if path is None:
        shipped = sorted(p.relative_to(RECIPES).with_suffix("").as_posix() for p in RECIPES.rglob("*.yaml"))
        raise InputError(f"{name} is neither a file nor one of the recipes {', '.join(shipped)}")
    if path in seen:
        raise InputError(f"the recipe {path} is its own base")
    with _naming_errors(str(path)):
        data = yaml.safe_load(path.read_bytes())
    if not isinstance(data, dict):
        raise InputError(f"the recipe {path} must be a mapping")
    bases = data.pop("base", None) or []
    layers = [_read(str(base), path.parent, (*seen, path)) for base in (bases if isinstance(bases, list) else [bases])]
    return cast(DictConfig, OmegaConf.merge(*layers, data))


def _matching_keys(config: DictConfig, pattern: str) -> list[str]:
    """The dotted keys that `pattern` stands for. `*` skips what is set to null."""
    before, star, after = pattern.partition("*")
    if not star:
        return [pattern]
    level = OmegaConf.select(config, before.rstrip("."))
    names = [name for name, value in _plain(level).items() if value is not None] if OmegaConf.is_dict(level) else []
    return [key for name in names for key in _matching_keys(config, f"{before}{name}{after}")]


def _plain(config: Container) -> dict[str, object]:
    return cast(dict[str, object], OmegaConf.to_container(config))


@contextmanager
def _naming_errors(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except yaml.YAMLError as error:
        raise InputError(f"{where} is not valid YAML: {' '.join(str(error).split())}") from None
    except (OmegaConfBaseException, TypeError, ValueError) as error:
        raise InputError(f"cannot use {where}: {' '.join(str(error).split())}") from None
