import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

from vl3d_ros import InputError
from vl3d_training.datasets import raw_layout
from vl3d_training.datasets.scannet import ScanNet
from vl3d_training.datasets.store import read_room
from vl3d_training.room import Question, Reference
from vl3d_training.synth.rooms import generate_room


def labelled(seed):
    room = generate_room(seed, "bedroom")
    references = tuple(Reference(f"the {thing.name} on the left", (i,), (0,)) for i, thing in enumerate(room.objects))
    questions = (Question("What is here?", (room.objects[1].name,), (1,)),)
    return replace(room, name=f"scene000{seed}_00", references=references, questions=questions)


@pytest.fixture(scope="module")
def splits():
    return {"train": [labelled(0), labelled(1)], "val": [labelled(2)]}


@pytest.fixture
def raw(splits, tmp_path):
    raw_layout.write_scannet(tmp_path / "raw", splits)
    raw_layout.write_annotations(tmp_path / "raw" / "text", splits)
    return tmp_path / "raw"


@pytest.fixture
def prepare(vl3d, raw):
    command = ["prepare", raw.parent / "out", "--scannet", raw, "--annotations", raw / "text"]
    return lambda *options, workers=1: vl3d(*command, "--workers", workers, *options)


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_rooms_come_back_aligned_and_labelled(prepare, raw, splits, tmp_path):
    assert "22 rooms written" in prepare(workers=2)
    (source,) = splits["val"]
    for dataset in ("scanrefer", "nr3d", "sr3d"):
        room = read_room(tmp_path / "out" / dataset / "val" / source.name)
        assert [(r.text, r.targets) for r in room.references] == [(r.text, r.targets) for r in source.references]
        assert all("view_dependent" in r.tags and r.targets[0] in r.peers for r in room.references)
    np.testing.assert_allclose(room.cloud.xyz, source.cloud.xyz, atol=1e-4)
    assert (room.cloud.rgb == source.cloud.rgb).all() and (room.instances == source.instances).all()
    for index, thing in enumerate(room.objects):
        assert thing.box.size == pytest.approx(np.ptp(source.cloud.xyz[source.instances == index], axis=0), abs=1e-3)
    assert room.kind == "bedroom" and "bed" in {thing.kind for thing in room.objects}
    assert read_room(tmp_path / "out/scanqa/val" / source.name).questions == source.questions
    assert not (tmp_path / "out/pairs/train" / source.name).exists()
    assert (tmp_path / "out/scannet/val" / source.name / "xyz.npy").stat().st_nlink == 8


def test_a_second_run_writes_only_what_is_absent_or_changed(prepare, raw, tmp_path):
    prepare()
    assert "0 rooms written, 22 already" in prepare()
    shutil.rmtree(tmp_path / "out/nr3d/train/scene0001_00")
    edit(raw / "text/ScanQA_v1.0_val.json", lambda rows: rows[0].update(answers=["a change"]))
    assert "2 rooms written, 20 already" in prepare()
    assert read_room(tmp_path / "out/scanqa/val/scene0002_00").questions[0].answers == ("a change",)


@pytest.mark.parametrize("suffix", ["_vh_clean_2.ply", "_vh_clean_2.0.010000.segs.json", ".aggregation.json", ".txt"])
def test_missing_and_damaged_scans_are_named_and_the_rest_prepared(prepare, raw, tmp_path, suffix):
    (raw / f"scans/scene0000_00/scene0000_00{suffix}").unlink()
    cut = raw / f"scans/scene0001_00/scene0001_00{suffix}"
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    with pytest.raises(InputError, match=f"(?s)scene0000_00{suffix} is missing.*scene0001_00{suffix}"):
        prepare()
    assert len((tmp_path / "out/problems.txt").read_text().splitlines()) == 2
    assert read_room(tmp_path / "out/scanrefer/val/scene0002_00").references


def test_a_sentence_about_no_object_is_not_dropped_silently(prepare, raw):
    edit(raw / "text/ScanRefer_filtered_val.json", lambda rows: rows[0].update(object_id="900"))
    with pytest.raises(InputError, match=r"scene0002_00: .*scanrefer.*object 900"):
        prepare()


def test_doubled_objects_and_walls(raw, splits):
    def change(content):
        groups = content["segGroups"]
        groups += [groups[1] | {"objectId": 500}, {"objectId": 501, "label": "wall", "segments": [0]}]

    edit(raw / "scans/scene0002_00/scene0002_00.aggregation.json", change)
    download = ScanNet(raw)
    download.label_map["wall"] = 1
    scan, objects = download.read("scene0002_00"), splits["val"][0].objects
    room = scan.room([Reference("it", (1,), (501,))])
    assert len(room.objects) == len(objects) and room.objects[-1].name == objects[1].name
    assert (room.references[0].targets, room.references[0].anchors) == ((len(objects) - 1,), ())
    assert scan.room([Reference("the wall", (501,))]).objects[-1].name == "wall"


def test_sqa3d_poses_are_inputs_only_when_asked_for(prepare, raw, tmp_path):
    prepare()
    assert read_room(tmp_path / "out/sqa3d/test/scene0002_00").questions[0].viewer is None
    pose = {"position": {"x": 2, "y": 0, "z": 0}}
    edit(raw / "text/v1_balanced_sqa_annotations_test_scannetv2.json", lambda file: file["annotations"][0].update(pose))
    prepare("--sqa3d-pose")
    centre, viewer = (read_room(tmp_path / f"out/sqa3d/{s}/scene0002_00").questions[0].viewer for s in ("val", "test"))
    assert math.dist(np.add(viewer.position, np.multiply(2, viewer.forward)), centre.position) < 1e-3


def test_3rscan_is_coloured_from_its_texture_and_squared_to_its_walls(vl3d, splits, tmp_path):
    source = splits["val"][0]
    source = replace(source, cloud=source.cloud.select(slice(9000)), instances=source.instances[:9000])
    raw_layout.write_rscan(tmp_path / "raw", {"val": [source]})
    vl3d("prepare", tmp_path / "out", "--3rscan", tmp_path / "raw", "--workers", 1, "--starter-kinds")
    room = read_room(tmp_path / "out/3rscan/val" / source.name)
    assert (room.cloud.rgb == source.cloud.rgb).all() and ((room.instances < 0) == (source.instances < 0)).all()
    sides = [sorted(np.ptp(cloud.xyz, axis=0)) for cloud in (room.cloud, source.cloud)]
    assert sides[0] == pytest.approx(sides[1], abs=0.1)
    assert {"bed", "pillow"} <= {thing.kind for thing in room.objects}


def test_pairs_attach_to_a_users_own_cloud(vl3d, splits, tmp_path):
    np.save(tmp_path / "lab.npy", splits["val"][0].cloud.xyz)
    (tmp_path / "pairs.jsonl").write_text('{"scene_id": "lab", "question": "What is here?", "answers": ["a bed"]}')
    vl3d("prepare", tmp_path / "out", "--clouds", tmp_path, "--annotations", tmp_path / "pairs.jsonl", "--workers", 1)
    assert read_room(tmp_path / "out/pairs/train/lab").questions[0].answers == ("a bed",)
