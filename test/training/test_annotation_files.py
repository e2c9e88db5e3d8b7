import json
from collections import Counter

import pytest

from vl3d_ros import InputError, Turn
from vl3d_training.datasets.annotations import load_pairs, load_referit3d, load_scanqa, load_scanrefer
from vl3d_training.datasets.catalogue import list_files, load_annotations
from vl3d_training.datasets.classes import LABEL_MAP, read_label_map

TABLE = """stimulus_id,utterance,correct_guess,scan_id,target_id,mentions_target_class,is_train
scene0001_00-lamp-2-4-7,"Facing the desk, the nearer lamp",True,scene0001_00,4,True,True
scene0002_00-office_chair-3-1-0-2,the one by the door,False,scene0002_00,1,False,False
"""


def saved(folder, name, content):
    (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder / name


def test_every_row_of_the_official_files_is_read(real_data):
    folder = real_data / "annotations"
    rows, tags = Counter(), Counter()
    for file in load_annotations(list_files([folder]), read_label_map(folder / LABEL_MAP), sqa3d_pose=True):
        rows[file.dataset] += len(file.entries)
        tags.update((file.dataset, tag) for entry in file.entries for tag in entry.item.tags)
    assert rows == {"scanqa": 4675, "scanrefer": 1000, "nr3d": 7485, "sr3d": 752 + 14426, "sqa3d": 3519}
    assert (tags["nr3d", "misguessed"], tags["sr3d", "view_dependent"], tags["sqa3d", "is"]) == (575, 752, 652)


def test_referit3d_rows_are_tagged(tmp_path):
    first, second = load_referit3d(saved(tmp_path, "nr3d.csv", TABLE))
    assert (first.split, first.item.targets, first.item.tags) == ("train", (4,), ("easy", "view_dependent"))
    assert (second.split, second.item.tags) == ("val", ("hard", "misguessed", "class_unnamed"))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "Exported sentences\n" + text.replace("True", "TRUE").replace("scan_id", " Scan_ID"),
        lambda text: text.replace(",", ";").replace("desk;", "desk,"),
    ],
)
def test_a_table_reads_the_same_after_a_spreadsheet(tmp_path, resave):
    clean, resaved = saved(tmp_path, "a.csv", TABLE), saved(tmp_path, "b.csv", resave(TABLE))
    assert load_referit3d(resaved) == load_referit3d(clean)


def test_scanrefer_counts_described_objects_by_coarse_class(tmp_path):
    things = [(0, "armchair"), (1, "office_chair"), (2, "bed"), (2, "bed"), (3, "refrigerator"), (4, "guitar")]
    things += [(5, "trash_can")]
    rows = [{"scene_id": "s", "object_id": str(id), "object_name": name, "description": "it"} for id, name in things]
    label_map = {"armchair": 5, "office chair": 5, "bed": 4, "refrigerator": 24, "trash can": 39}
    tags = [entry.item.tags[0] for entry in load_scanrefer(saved(tmp_path, "a.json", rows), label_map)]
    assert tags == ["multiple", "multiple", "unique", "unique", "unique", "multiple", "multiple"]


def test_a_pair_keeps_its_dialogue_and_is_view_dependent_by_its_answer(tmp_path):
    row = {
        "scene_id": "s",
        "question": "And the cup?",
        "answer": "left of it",
        "history": [vars(Turn("Plate?", "here"))],
    }
    (entry,) = load_pairs(saved(tmp_path, "pairs.jsonl", json.dumps(row) + "\r\n\r\n"))
    assert entry.item.history == (Turn("Plate?", "here"),) and "view_dependent" in entry.item.tags


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"scene_id": "s", "quest', "cannot read .*qa.json"),
        ({"a": 1}, "must hold a list"),
        ([{"scene_id": "s", "question": "Why?"}], "row 1 of .*qa.json lacks 'answers'"),
        ([{"scene_id": "s", "question": "Why?", "answers": []}], "row 1 .* answers must be texts"),
        ([{"scene_id": "../s", "question": "Why?", "answers": ["so"]}], "not the name of a scan"),
        ([3], "cannot read row 1"),
    ],
)
def test_a_bad_row_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_scanqa(saved(tmp_path, "qa.json", content))
