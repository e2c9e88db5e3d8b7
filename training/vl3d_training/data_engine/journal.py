"""Every reply is stored as it arrives, so that an interrupted run asks only what is left."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from rich.console import Console
from rich.progress import track

from vl3d_ros import InputError
from vl3d_training.data_engine.chat import ChatModel, Prompt

Reply = TypeVar("Reply", str, float)


class Journal:
    """A reply is found again by its model, settings, prompt and view, so changing one of them asks anew."""

    def __init__(self, path: Path, batch_size: int, seed: int) -> None:
        self.batch_size, self.seed = batch_size, seed
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.database = sqlite3.connect(path)
            self.database.execute("CREATE TABLE IF NOT EXISTS replies_v1 (key TEXT PRIMARY KEY, reply TEXT)")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot open {path}: {error}") from None

    def close(self) -> None:
        self.database.close()

    def write(self, title: str, model: ChatModel, prompts: Sequence[Prompt], max_tokens: int) -> list[str]:
        setting = (model.name, model.temperature, self.seed, max_tokens)
        return self._ask(title, setting, prompts, lambda batch: model.write(batch, max_tokens))

    def agree(self, title: str, model: ChatModel, prompts: Sequence[Prompt]) -> list[float]:
        return self._ask(title, (model.name,), prompts, model.agree)

    def _ask(
        self, title: str, setting: tuple, prompts: Sequence[Prompt], run: Callable[[Sequence[Prompt]], list[Reply]]
    ) -> list[Reply]:
        keys = [_key(setting, prompt) for prompt in prompts]
        left = [(key, prompt) for key, prompt in dict(zip(keys, prompts, strict=True)).items() if not self._find(key)]
        starts = range(0, len(left), self.batch_size)
        for start in track(starts, title, console=Console(stderr=True), disable=not left):
            batch_keys, batch = zip(*left[start : start + self.batch_size], strict=True)
            torch.manual_seed(int(batch_keys[0][:8], 16))  # A resumed run samples what an unbroken one would.
            rows = zip(batch_keys, map(json.dumps, run(batch)), strict=True)
            with self.database:
                self.database.executemany("INSERT OR REPLACE INTO replies_v1 VALUES (?, ?)", rows)
        return [json.loads(self._find(key)[0]) for key in keys]

    def _find(self, key: str) -> tuple[str, ...]:
        return self.database.execute("SELECT reply FROM replies_v1 WHERE key = ?", (key,)).fetchone() or ()


def _key(setting: tuple, prompt: Prompt) -> str:
    view = prompt.view and (prompt.view.scene, prompt.view.name, prompt.view.path.stat().st_size)
    return hashlib.sha256(repr((setting, prompt.turns, prompt.opening, view)).encode()).hexdigest()
