"""Frozen hub models, which checkpoints name instead of holding."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.operators import cause


def from_hub(loader: Any, name: str, **options: Any) -> Any:
    """`loader.from_pretrained` for a hub id or a folder. The cache comes first, so a robot needs no network."""
    import transformers
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, local_files_only=True, trust_remote_code=False, **options)
    except Exception as error:  # transformers passes on whatever its readers raise.
        if Path(name).is_dir():
            raise ModelError(f"cannot load the model in {name}: {cause(error)}") from None
    try:
        # One request that is not retried, so that a missing network shows at once instead of after a minute.
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except Exception as error:
        raise ModelError(
            f"cannot load {name}: it is not in the local cache, and the Hugging Face hub cannot be reached or "
            f"does not have it. Run `vl3d download` where there is a network. ({cause(error)})"
        ) from None


def frozen_model(auto_class: str, name: str, **options: Any) -> Any:
    """The weights of `name` in float32, by a class of transformers such as "AutoModel"."""
    import transformers

    model = from_hub(getattr(transformers, auto_class), name, use_safetensors=True, dtype="float32", **options)
    return model.eval().requires_grad_(False)


def tokenizer(name: str) -> Any:
    import transformers

    loaded = from_hub(transformers.AutoTokenizer, name)
    loaded.pad_token, loaded.padding_side = loaded.pad_token or loaded.eos_token, "right"
    return loaded
