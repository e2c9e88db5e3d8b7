"""Perceive a cloud once; then ground sentences in it, and answer questions about it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch

from vl3d_ros.camera.models import CameraModelLoader
from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.axes import Up
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.models import checkpoint as checkpoints
from vl3d_ros.models.checkpoint import Checkpoint
from vl3d_ros.models.compressor_qa.three_ur_llm import ThreeURLLM
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.device import pick_device, quick_dtype
from vl3d_ros.models.inference import for_inference, inference, multiply_with_onednn
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.network import Exports, Network
from vl3d_ros.objects.given import GivenObject, GivenSource
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.observation import DETECTOR, Report
from vl3d_ros.perception.colourless import colour_notes
from vl3d_ros.perception.detector_source import Detector, DetectorSource
from vl3d_ros.perception.looks import PhotoLooks
from vl3d_ros.perception.room import Surveyor
from vl3d_ros.perception.room_phrases import ground_room, narrowed
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.answerer import ThreeURLLMAnswerer
from vl3d_ros.reasoning.grounder import LibaGrounder
from vl3d_ros.reasoning.interfaces import Answerer, Grounder
from vl3d_ros.reasoning.reading import SceneReader
from vl3d_ros.reasoning.shared import SharedModels, starter_exports
from vl3d_ros.requests import Turn, Viewer, check_text
from vl3d_ros.results import Answer, AnswerStatus, Grounding, Status


class Engine:
    """Holds the models, of which the grounder and the answerer may be None. Call it from one thread at a time."""

    def __init__(
        self,
        detector: Detector,
        grounder: Grounder | None,
        answerer: Answerer | None,
        device: torch.device,
        camera: CameraModelLoader | None = None,
    ) -> None:
        self.device, self.dtype = device, quick_dtype(device)
        self.detector = for_inference(detector, device, self.dtype)
        if isinstance(detector, ThreeDETR):
            multiply_with_onednn(detector)
        self.grounder, self.answerer = grounder, answerer
        self.camera = camera or CameraModelLoader(device)
        self._survey = Surveyor(device)
        self._detector_source = DetectorSource(self.detector)

    @staticmethod
    def load(
        checkpoint: str | Path | None = None, device: str = "auto", roles: Collection[str] = checkpoints.ROLES
    ) -> Engine:
        """A model that the checkpoint lacks is the starter's. Leaving a role out of `roles` saves loading it."""
        chosen, found = pick_device(device), checkpoints.with_starter(checkpoint)
        speaks = "grounder" in roles or "answerer" in roles
        return Engine.of_checkpoints(found, chosen, roles, starter_exports(chosen) if speaks else None)

    @staticmethod
    def of_checkpoints(
        found: Mapping[str, Checkpoint], device: torch.device, roles: Collection[str], exports: Exports | None
    ) -> Engine:
        """The starter's models run from their `exports`, if there are any."""
        engine = Engine(found["detector"].build(), None, None, device)
        liba, ur_llm = (found.get(role) if role in roles else None for role in ("grounder", "answerer"))
        if not liba and not ur_llm:
            return engine
        read = SceneReader(SharedModels(found["names"], found["reader"], device, exports), PhotoLooks(engine.camera))
        if liba:
            network = Network(liba.build, device, exports if liba.is_starter else None)
            engine.grounder = LibaGrounder(network, liba.config, read)
        if ur_llm:
            network = Network(ur_llm.build, device, exports if ur_llm.is_starter else None)
            engine.answerer = ThreeURLLMAnswerer(network, ur_llm.config, engine.detector.config.classes, read)
        return engine

    @staticmethod
    def of_models(detector: Detector, liba: LIBA | None, ur_llm: ThreeURLLM | None, device: torch.device) -> Engine:
        """With the starter's name matcher and reader."""
        engine = Engine(detector, None, None, device)
        read = SceneReader(_starter_shared(device), PhotoLooks(engine.camera))
        if liba:
            engine.grounder = LibaGrounder(Network(lambda: liba, device), liba.config, read)
        if ur_llm:
            classes = detector.config.classes
            engine.answerer = ThreeURLLMAnswerer(Network(lambda: ur_llm, device), ur_llm.config, classes, read)
        return engine

    def perceive(
        self,
        cloud: Cloud,
        up: Up | None = None,
        previous: Scene | None = None,
        aligned: bool = False,
        *,
        objects: Sequence[GivenObject] | None = None,
        units: str | float | None = None,
        known: ObjectMap | None = None,
    ) -> Scene:
        """Find the room's frame and its objects. With the `previous` revision, both stay steady.

        `objects` from your own detector take the place of the built-in detector's. `aligned` says that the walls
        already lie along the axes, as in the benchmarks. A `known` map, such as a saved one, takes the place of the
        previous revision's.
        """
        given = None if objects is None else GivenSource().observe(list(objects))
        with inference(self.device, self.dtype):
            surveyed = self._survey(
                cloud, up, units, previous.surveyed if previous else None, aligned, given is not None
            )
            detected = self._detector_source.run(surveyed, previous.detected if previous else None)
            report = given or (self._detector_source.observe(detected) if surveyed.is_room else Report(DETECTOR, ()))
        if known is None:
            known = previous.map if previous else ObjectMap()
        return Scene(surveyed, known.merged(report), detected)

    def prepare(self, scene: Scene) -> None:
        """Work out now what the first request about a scene would have to. Another thread may be making requests."""
        for model in filter(None, (self.grounder, self.answerer)):
            model.prepare(scene)

    def ground(self, scene: Scene, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Grounding:
        """The object, or the room, that a sentence means."""
        if self.grounder is None:
            raise ModelError("this engine was loaded without a grounder")
        part = narrowed(scene, check_text(text), is_question=False)
        if part.missing:
            result = Grounding(text, Status.NOT_FOUND, (), 0, (part.missing,))
        else:
            result = ground_room(scene, part.text) or self.grounder.ground(part.scene, part.text, viewer, history)
        return replace(result, text=text, notes=self._notes(result.notes, scene, text))

    def ask(self, scene: Scene, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Answer:
        """The answer to a question, with the objects that it rests on."""
        if self.answerer is None:
            raise ModelError("this engine has no answerer: one must be trained for the checkpoint's own detector")
        part = narrowed(scene, check_text(text), is_question=True)
        if part.missing:
            result = Answer(text, part.missing, status=AnswerStatus.NOT_FOUND)
        else:
            result = self.answerer.answer(part.scene, part.text, viewer, history)
        if not scene.surveyed.is_room and not scene.tensors.objects:
            result = Answer(text, "I cannot tell, as this does not look like a room", status=AnswerStatus.UNKNOWN)
        return replace(result, text=text, notes=self._notes(result.notes, scene, text))

    def _notes(self, own: tuple[str, ...], scene: Scene, text: str) -> tuple[str, ...]:
        camera_problem = (self.camera.problem,) if self.camera.problem else ()
        return (*own, *colour_notes(scene.cloud, text), *scene.notes, *camera_problem)


@cache
def _starter_shared(device: torch.device) -> SharedModels:
    starter = checkpoints.find(None)
    return SharedModels(starter["names"], starter["reader"], device, starter_exports(device))
