"""Frozen hub models, which checkpoints name instead of holding."""

from __future__ import annotations

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from vl3d_ros import progress
from vl3d_ros.errors import ModelError

if TYPE_CHECKING:
    from transformers import PreTrainedModel as HubModel
    from transformers import PreTrainedTokenizerFast
else:  # Importing transformers takes seconds.
    from torch.nn import Module as HubModel

Loaded = TypeVar("Loaded", covariant=True)
_WEIGHTS = "model.safetensors"
# A tokenizer needs one of these sets of files.
_VOCABULARIES = (("tokenizer.json",), ("*.model",), ("vocab.txt",), ("vocab.json", "merges.txt"))


class Loader(Protocol[Loaded]):
    """A model, config, tokenizer or processor class of transformers."""

    __name__: str

    def from_pretrained(self, name: str, /, **options: object) -> Loaded: ...


def from_hub(loader: Loader[Loaded], name: str, **options: object) -> Loaded:
    """`loader.from_pretrained` for a hub id or a folder. If the cache has its files, no request is sent."""
    with _naming_the_cause(name), progress.Task(f"Loading {name}"):
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if not transformers.is_torch_available():
            raise ImportError(f"transformers {version('transformers')} does not work with torch {version('torch')}")
        # Given a hub id, transformers asks for optional files even with `local_files_only`. So it gets a folder.
        folder = Path(name) if Path(name).is_dir() else cached_folder(name, loader.__name__)
        if folder is None:
            _require_hub(name)
            if options.get("use_safetensors"):
                fetch_weights(name)
        return loader.from_pretrained(str(folder or name), trust_remote_code=False, **options)


def frozen_model(class_name: str, name: str, **options: object) -> HubModel:
    """The weights of `name` in float32, by a class of transformers such as "AutoModel"."""
    model = from_hub(_loader(class_name, name), name, use_safetensors=True, dtype="float32", **options)
    return model.eval().requires_grad_(False)


def hub_tokenizer(name: str) -> PreTrainedTokenizerFast:
    return from_hub(_loader("AutoTokenizer", name), name)


def weights_file(name: str) -> Path:
    """The one large file of a hub model, which is fetched if need be."""
    from huggingface_hub import try_to_load_from_cache

    fetch_weights(name)
    return Path(str(try_to_load_from_cache(name, _WEIGHTS)))


def fetch_weights(name: str) -> None:
    """Bring a hub model's one large file into the cache, and report the progress. Shards are left to transformers."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils import tqdm

    if try_to_load_from_cache(name, _WEIGHTS) is not None:
        return
    _require_hub(name)
    with _naming_the_cause(name), progress.Task(f"Downloading {name} (first use only)") as task:

        class Bar(tqdm):
            """Hands its count to the task, and draws nothing."""

            furthest = 0.0  # The hub may keep two bars: one of the bytes received, and one of those written.

            def __init__(self, **options: object) -> None:
                super().__init__(**{**options, "file": io.StringIO(), "disable": False})

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                Bar.furthest = max(Bar.furthest, self.n / (self.total or math.inf))
                task.update(Bar.furthest, 1)

        with suppress(EntryNotFoundError):
            hf_hub_download(name, _WEIGHTS, tqdm_class=Bar)


def _loader(class_name: str, name: str) -> Loader:
    with _naming_the_cause(name):
        import transformers

        return getattr(transformers, class_name)


def cached_folder(name: str, class_name: str) -> Path | None:
    """The model's folder in the cache, if it has the files that this class reads."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return None
    files = ("config.json", "tokenizer_config.json", "preprocessor_config.json")
    found = (try_to_load_from_cache(name, file) for file in files)
    folder = next((Path(path).parent for path in found if isinstance(path, str)), None)
    return folder if folder and _is_complete(folder, class_name) else None


def _is_complete(folder: Path, class_name: str) -> bool:
    """Trying to load would not tell: without its vocabulary, a tokenizer loads and knows no words."""

    def has(*patterns: str) -> bool:
        return all(any(path.is_file() for path in folder.glob(pattern)) for pattern in patterns)

    has_vocabulary = any(has(*files) for files in _VOCABULARIES)
    if "Tokenizer" in class_name:
        return has_vocabulary
    if "Processor" in class_name:
        return has("*processor_config.json") and (has_vocabulary or "ImageProcessor" in class_name)
    if class_name.endswith("Config"):
        return has("config.json")
    index = folder / "model.safetensors.index.json"
    weights = set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {_WEIGHTS}
    return has("config.json", *weights)


def _require_hub(name: str) -> None:
    """One request that is not retried, so that a missing network shows at once instead of after a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise ModelError(
            f"cannot load {name}: it is not in the local cache, and the Hugging Face hub cannot be reached or "
            f"does not have it. Run `vl3d download` where there is a network. ({_first_line(error)})"
        ) from None


@contextmanager
def _naming_the_cause(name: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # transformers passes on whatever its readers raise.
        root: BaseException = error
        while root.__cause__:  # Its lazy imports wrap the error that matters in a general one.
            root = root.__cause__
        causes = dict.fromkeys(_first_line(each) for each in (error, root))
        raise ModelError(f"cannot load {name}: {' Caused by '.join(causes)}") from error


def _first_line(error: BaseException) -> str:
    first, *_ = str(error).strip().split("\n")
    return f"{type(error).__name__}: {first}"
