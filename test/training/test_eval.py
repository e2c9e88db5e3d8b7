"""From the raw layout to the results table, with each model trained for a few seconds on two rooms."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vl3d_ros import Answer, Box, Candidate, Grounding, InputError, Status, Vl3dError, load
from vl3d_ros.evaluation.results_table import OUR_ROW, Results
from vl3d_training.datasets.store import RoomStore
from vl3d_training.room import Question, Reference
from vl3d_training.scoring.answering import score_answering
from vl3d_training.scoring.grounding import score_grounding
from vl3d_training.scoring.unnamed import clue, hide_name

STEPS = {"trial": {"detector": 50, "liba": 40, "answerer": 8}, "trial_plus": {"mask3d": 50, "answerer": 8}}


@pytest.fixture(params=STEPS)
def trained(request, vl3d, in_workspace, stand_ins):
    """The checkpoints after one step and after a few. They are made once."""
    name = request.param
    runs = f"runs/{name}_untrained/checkpoint", f"runs/{name}/checkpoint"
    if not Path(runs[1]).exists():
        common = ["stages.*.augmentation=null", "stages.*.rooms=2", "stages.*.points=4096"]
        common += [f"stages.answerer.model.language_model={stand_ins['t5' if name == 'trial' else 'llama']}"]
        common += ["stages.answerer.validate=[data/scanqa/train]", "stages.answerer.validate_every=4"]
        if name == "trial":  # With given boxes, the grounder's score does not hang on a barely trained detector.
            common += [f"stages.liba.model.text_encoder={stand_ins['deberta']}", "stages.liba.given_boxes=true"]
            common += ["stages.liba.optimiser.lr=0.008", "stages.liba.texts=16"]
        vl3d("train", name, f"output=runs/{name}_untrained", *common, "stages.*.steps=1")
        vl3d("train", name, *common, *(f"stages.{stage}.steps={steps}" for stage, steps in STEPS[name].items()))
    return runs


def test_training_raises_the_scores(vl3d, trained, monkeypatch):
    metrics = {"scannet": "mAP@0.25"} | ({} if "plus" in trained[0] else {"nr3d": "All"})
    for benchmark, metric in metrics.items():
        before, after = (json.loads(vl3d("eval", run, f"data/{benchmark}/train", "--json")) for run in trained)
        assert after["scores"][metric] > before["scores"][metric] + 5, benchmark

    # A random language model cannot be steered into words in a few steps, so the answerer is held to its loss.
    log = EventAccumulator(str(Path(trained[1]).with_name("answerer") / "log")).Reload()
    earlier, later = log.Scalars("validation/answer")
    assert later.value < earlier.value
    monkeypatch.setenv("PATH", "")  # Java takes seconds to start.
    table = vl3d("eval", trained[1], "data/scanqa/val")
    assert "| 3UR-LLM+ " in table and "METEOR is missing" in table


@pytest.mark.parametrize("trained", ["trial"], indirect=True)
def test_each_table_names_its_protocol(vl3d, trained, tmp_path):
    run = trained[1]
    given = vl3d("eval", run, "data/nr3d/val", "--predictions", tmp_path / "cases.jsonl")
    assert "| LIBA " in given and OUR_ROW in given and "given boxes" in given and "not comparable" not in given
    boxes = [thing.box.to_dict() for thing in RoomStore([Path("data/nr3d/val")])[0].objects]
    assert all(json.loads(line)["box"] in boxes for line in (tmp_path / "cases.jsonl").read_text().splitlines())
    assert "The other rows are from given boxes" in vl3d("eval", run, "data/sr3d/val", "--raw-points")
    assert "Att+Rel" in vl3d("eval", run, "data/scanrefer/val", "--without-names")
    stage = "runs/trial/answerer/last"
    assert "official split has 3,519" in vl3d("eval", stage, "data/sqa3d/test", "--detector", run)
    with pytest.raises(InputError, match="name one with --detector"):
        vl3d("eval", stage, "data/sqa3d/test")
    with pytest.raises(InputError, match="another detector"):
        vl3d("eval", stage, "data/sqa3d/test", "--detector", trained[0])
    with pytest.raises(InputError, match="no sentences"):
        vl3d("eval", run, "data/scanqa/val", "--task", "grounder")


def test_the_query_node_runs_a_trained_checkpoint(trained):
    pytest.importorskip("vl3d_ros.nodes", exc_type=ImportError)
    from sensor_msgs.msg import PointCloud2

    from vl3d_ros.nodes import client, conversions, processes, subscriptions

    cloud, folder = RoomStore([Path("data/scannet/train")])[0].cloud, str(Path(trained[1]).resolve())
    engine = load(folder, "cpu")
    scene = engine.perceive(cloud)
    processes.keep_traffic_private()
    namespace, deadline = f"/{Path(folder).parent.name}", time.monotonic() + 90
    with (
        processes.node_process("query_node", namespace, {"checkpoint": folder, "device": "cpu"}),
        client.Client(namespace) as robot,
    ):
        publisher = robot.node.create_publisher(PointCloud2, "scene", subscriptions.LATCHED)
        publisher.publish(conversions.cloud_message(cloud, conversions.header("map", 10**9)))
        while True:
            try:
                grounding = client.RemoteEngine(robot).ground("the bed")
                break
            except Vl3dError:  # The node is still loading.
                assert time.monotonic() < deadline
                time.sleep(0.3)
        answer = robot.ask("Is there a bed?").answer
    assert grounding.candidates[0].box.iou(engine.ground(scene, "the bed").candidates[0].box) > 0.99
    assert answer == engine.ask(scene, "Is there a bed?").answer


class Echo:
    """An engine that answers with the question's last word, and always points at one box."""

    def __init__(self, box=None):
        self.box = box

    def perceive(self, cloud, aligned):
        return None

    def ask(self, scene, text, viewer, history):
        return Answer(text, text.split()[-1])

    def ground(self, scene, text, viewer, history):
        return Grounding(text, Status.NOT_FOUND, (Candidate(self.box, 0.1, "object", 0),), 0)


def test_scores_fall_into_the_right_subsets(workspace):
    room = RoomStore([workspace / "data/scannet/val"])[0]
    objects = tuple(replace(room.objects[0], box=Box((x, 0, 0), (1, 1, 1))) for x in (0, 0.5, 9))
    tagged = [(0, "easy"), (1, "hard view_dependent"), (2, "hard"), (2, "easy misguessed")]
    references = tuple(Reference("it", (target,), tags=tuple(tags.split())) for target, tags in tagged)
    typed = [("a red", "red", "what"), ("a red", "blue", "what"), ("so 2", "two", "how")]
    questions = tuple(Question(text, (answer,), tags=(kind,)) for text, answer, kind in typed)
    room = replace(room, objects=objects, references=references, questions=questions)

    expected = {"All": 200 / 3, "Easy": 100, "Hard": 50, "View-dep.": 100, "View-indep.": 50, "All@0.5": 100 / 3}
    assert score_grounding(Echo(objects[0].box), [room], "nr3d").scores == pytest.approx(expected)
    scores = score_answering(Echo(), [room], "sqa3d").scores
    assert [scores[name] for name in ("What", "How", "Can", "Avg", "Normalised EM")] == [50, 0, None, 100 / 3, 200 / 3]


@pytest.mark.parametrize(
    ("text", "label", "hidden", "subset"),
    [
        ("It is a brown couch. The couch is wide.", "sofa", "It is a brown object. The object is wide.", "Att only"),
        ("the office chair by the red desk", "office chair", "the object by the red desk", "Rel only"),
        ("the tall lamp between two lamps", "lamp", "the tall object between two objects", "Att+Rel"),
    ],
)
def test_names_are_hidden_and_clues_kept(text, label, hidden, subset):
    assert (hide_name(text, label), clue(hidden)) == (hidden, subset)


def test_a_missing_metric_is_a_gap_with_its_reason():
    table = Results("scanqa", "greedy", 4675, {"BLEU-1": 12.345}, notes=("METEOR is missing",)).to_markdown()
    row = next(line for line in table.splitlines() if OUR_ROW in line)
    assert [cell.strip() for cell in row.split("|")[2:4]] == ["12.35", "-"]
    assert "METEOR is missing" in table and "not reproduced" in table and "not comparable" not in table
