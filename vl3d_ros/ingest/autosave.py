"""Keeping a scene in a file from one run to the next."""

from __future__ import annotations

from pathlib import Path

from vl3d_ros.errors import InputError
from vl3d_ros.ingest.pipeline import Ingest
from vl3d_ros.mapping.scene_file import DamagedSceneError, set_aside


class Autosave:
    """Loads the file if there is one. It never raises, and never saves over a file that it could not load."""

    def __init__(self, ingest: Ingest, path: Path) -> None:
        self._ingest, self._path = ingest, path
        self._load_problem = self._save_problem = ""
        self._may_save = True
        try:
            self._load()
        except (InputError, OSError) as error:
            self._may_save = False
            self._load_problem = f"{error}; the file is left alone, and the scene is not being saved"
        self._saved_revision, self._saved_objects = ingest.revision, ingest.objects

    @property
    def problems(self) -> list[str]:
        return [problem for problem in (self._load_problem, self._save_problem) if problem]

    def save(self) -> None:
        """Save if the scene has changed and is not empty."""
        ingest = self._ingest
        unchanged = self._saved_revision == ingest.revision and self._saved_objects is ingest.objects
        if unchanged or ingest.is_empty or not self._may_save:
            return
        try:
            ingest.save(self._path)
        except InputError as error:
            self._save_problem = f"the scene is not being saved: {error}"
        else:
            self._saved_revision, self._saved_objects, self._save_problem = ingest.revision, ingest.objects, ""

    def _load(self) -> None:
        try:
            if self._path.exists():
                self._ingest.load(self._path)
        except DamagedSceneError as error:
            self._load_problem = f"{error}; it is kept as {set_aside(self._path)}, and the scene starts empty"
