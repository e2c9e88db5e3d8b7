"""A hub model's tokenizer. It is kept in a form that opens without transformers, whose import takes seconds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import tokenizers

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.models.prepared import prepared_path
from vl3d_ros.models.pretrained import cached_folder, hub_tokenizer


@dataclass(frozen=True)
class Tokenizer:
    """`pad`, `start` and `end` are the ids of those special tokens."""

    core: tokenizers.Tokenizer
    pad: int
    start: int | None
    end: int | None

    @staticmethod
    def of(name: str) -> Tokenizer:
        """For a hub id or a folder."""
        folder = cached_folder(name, "Tokenizer")
        path = folder and prepared_path("tokenizer", name, folder.name, tokenizers.__version__)
        with suppress(Exception):  # It is absent or damaged. The tokenizers library raises no narrower class.
            if path:
                special, _, stored = path.read_text(encoding="utf-8").partition("\n")
                return Tokenizer(tokenizers.Tokenizer.from_str(stored), *json.loads(special))

        loaded = hub_tokenizer(name)
        core = loaded.backend_tokenizer
        core.no_padding()
        core.no_truncation()
        pad = loaded.eos_token_id if loaded.pad_token_id is None else loaded.pad_token_id
        ids = pad, loaded.bos_token_id, loaded.eos_token_id
        with suppress(OSError, InputError):  # A read-only cache only costs time.
            if path:
                path.parent.mkdir(exist_ok=True)
                files.write_text(path, f"{json.dumps(ids)}\n{core.to_str()}")
        return Tokenizer(core, *ids)

    def encode(self, text: str, limit: int, special: bool) -> tokenizers.Encoding:
        """At most `limit` tokens, with or without the `special` ones that the model expects round a text."""
        encoding = self.core.encode(text, add_special_tokens=False)
        if not special:
            encoding.truncate(limit)
            return encoding
        encoding.truncate(limit - self.core.num_special_tokens_to_add(False))
        return self.core.post_process(encoding)

    def ids(self, text: str) -> list[int]:
        return self.core.encode(text, add_special_tokens=False).ids

    def decode(self, ids: Sequence[int]) -> str:
        return self.core.decode(ids).strip()
