import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros.language.scene_graph import Node, parse
from vl3d_ros.language.words import TAGS

TARGETS = {
    "the sofa": "sofa",
    "Please go to the black office chair by the desk.": "office chair",
    "can you find me a trash can?": "trash can",
    "there is a tall , white fridge . it is beside the stove .": "fridge",
    "this is a washing machine. the washing machine is under a shelf.": "washing machine",
    "Facing the piano, the stool on the left": "stool",
    "stand by the oven and pick the nearer kettle": "kettle",
    "Of the three vases, the one nearest the mirror": "vases",
    "the taller of the two lamps": "lamps",
    "a pair of slippers under the bench": "slippers",
    "the object is a radiator. it is below a clock": "radiator",
    "the thing you sleep on": "thing",
    "a guitar leans against this wardrobe": "wardrobe",
    "in the corner of the kitchen there is a broom": "broom",
    "the zorblat next to the door": "zorblat",
    "the chiar nxet to the tabel": "chiar",
    "THE LEFT END TABLE": "END TABLE",
    "the light green towel": "towel",
    "the ceiling light above the bed": "ceiling light",
    "the wall behind the sofa": "wall",
}


def relations(text):
    graph = parse(text)
    heads = [text[slice(*node.head)] for node in graph.nodes]
    return [(heads[edge.subject], text[slice(*edge.phrase)], heads[edge.object]) for edge in graph.edges]


@pytest.mark.parametrize(("text", "head"), TARGETS.items())
def test_the_first_node_is_the_target(text, head):
    assert text[slice(*parse(text).nodes[0].head)] == head


def test_a_phrase_adds_the_attributes():
    text = "find the small, dark red office chair near a round table"
    assert [text[slice(*node.phrase)] for node in parse(text).nodes] == ["small, dark red office chair", "round table"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the chair closest to the door", [("chair", "closest to", "door")]),
        ("a lamp between the bed and the desk", [("lamp", "between", "bed"), ("lamp", "between", "desk")]),
        ("this is a bin. it is to the left of the sink.", [("bin", "to the left of", "sink")]),
        ("a desk. the desk is under a shelf", [("desk", "under", "shelf")]),
        ("a sofa. there is a plant next to it.", [("plant", "next to", "sofa")]),
        ("the chair by the desk with a laptop", [("chair", "by", "desk"), ("desk", "with", "laptop")]),
        ("facing the window, the chair on the left", [("chair", "facing", "window")]),
        ("the box not near the door", [("box", "not near", "door")]),
    ],
)
def test_edges(text, expected):
    assert relations(text) == expected


@pytest.mark.parametrize("text", ["", "   ", "?!", "it is over there"])
def test_without_a_noun_the_whole_text_is_the_target(text):
    assert parse(text).nodes == (Node((0, len(text)), (0, len(text))),)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.text() | st.lists(st.sampled_from([*TAGS, *["the", "of", ",", "and", "one", "it"] * 60])).map(" ".join))
def test_any_string_gives_a_well_formed_graph(text):
    graph = parse(text)
    assert graph.nodes
    for node in graph.nodes:
        assert 0 <= node.phrase[0] <= node.head[0] <= node.head[1] <= node.phrase[1] <= len(text)
    for edge in graph.edges:
        assert edge.subject != edge.object
        assert {edge.subject, edge.object} <= set(range(len(graph.nodes)))
        assert 0 <= edge.phrase[0] < edge.phrase[1] <= len(text)


@pytest.mark.parametrize("text", TARGETS)
def test_letter_case_changes_nothing(text):
    assert parse(text.upper()) == parse(text.lower()) == parse(text)


def test_it_finds_nine_targets_in_ten_in_peoples_sentences(real_data):
    script = Path(__file__).parents[1] / "benchmarks" / "parser_accuracy.py"
    report = subprocess.check_output([sys.executable, script, real_data / "annotations"], text=True)
    both = next(line for line in report.splitlines() if line.startswith("both"))
    assert float(both.split("=")[1].split()[0]) >= 0.9
