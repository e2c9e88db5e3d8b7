"""The generated labels, checked with geometry that shares no code with the generators."""

import math
import os
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import Box, Cloud, Viewer
from vl3d_ros.language.colours import NEIGHBOURS, colour_name
from vl3d_ros.language.intents import Asked
from vl3d_ros.language.scene_graph import parse
from vl3d_training.kinds import KINDS, UNKNOWN
from vl3d_training.language import nouns, vocabulary
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.room import Room, RoomObject
from vl3d_training.synth.rooms import generate_room

RED, BLUE, BROWN, WHITE = (170, 30, 30), (30, 60, 170), (110, 75, 45), (225, 225, 220)


def room_of(objects, coloured=True, kind=None):
    cloud = Cloud(np.zeros((1, 3)), np.zeros((1, 3), np.uint8) if coloured else None)
    return Room("test", cloud, np.full(1, -1), tuple(objects), (0, 0, 6, 6), kind)


def item(kind, x, y, size, colour=None, bottom=0.0, name=None):
    return RoomObject(kind, name or kind, Box.of((x, y, bottom + size[2] / 2), size), colour)


def study(coloured=True):
    """A desk at the north wall with a chair on each side. No supports or fronts are stated."""
    objects = [
        item("desk", 3, 5.6, (1.4, 0.7, 0.75), BROWN),
        item("chair", 1.9, 5.6, (0.5, 0.5, 0.9), RED),
        item("chair", 4.1, 5.6, (0.5, 0.5, 0.9), BLUE),
        item("lamp", 3, 5.6, (0.2, 0.2, 0.4), WHITE, bottom=0.75),
        item("lamp", 5.8, 0.2, (0.3, 0.3, 1.6), WHITE),
        item("door", 0.03, 2, (0.06, 0.9, 2), WHITE),
        item("picture", 3, 5.98, (0.8, 0.04, 0.5), BLUE, bottom=1.5),
        item(UNKNOWN, 3, 0.3, (0.4, 0.4, 0.4), BROWN),
        item("lathe", 5.6, 3, (0.7, 1.5, 1.2), WHITE),
    ]
    return room_of(objects, coloured, "office")


def plain(text):
    return " ".join(re.findall(r"[a-z]+", text.lower()))


def sample(generate, rooms, count):
    return [(room, one) for seed, room in enumerate(rooms) for one in generate(room, random.Random(seed), count)]


@pytest.fixture(scope="module")
def rooms():
    return [generate_room(seed) for seed in range(16)]


@pytest.fixture(scope="module")
def references(rooms):
    """Without colour, so that no superlative is narrowed to "the red chairs"."""
    return sample(generate_references, [replace(room, cloud=Cloud(room.cloud.xyz[:1])) for room in rooms], 500)


@pytest.fixture(scope="module")
def questions(rooms):
    return sample(generate_questions, rooms, 1600)


def tagged(pairs, tag):
    chosen = [(room, one) for room, one in pairs if tag in one.tags]
    assert chosen, tag
    return chosen


def bounds(thing):
    centre, size = np.array(thing.box.center), np.array(thing.box.size)
    return centre - size / 2, centre + size / 2


def gap(a, b):
    (low, high), (other_low, other_high) = bounds(a), bounds(b)
    return np.linalg.norm(np.maximum(0, np.maximum(low - other_high, other_low - high)))


def leftwards(eye, anchor, point):
    """Positive if the point lies to the left of the line from the eye through the anchor."""
    return (anchor[0] - eye[0]) * (point[1] - eye[1]) - (anchor[1] - eye[1]) * (point[0] - eye[0])


def eye_of(room, request):
    x0, y0, x1, y1 = room.extent
    return request.viewer.position if request.viewer else ((x0 + x1) / 2, (y0 + y1) / 2)


def test_known_sentences_of_a_hand_built_room():
    expected = {
        "the chair": (1, 2),
        "all the chairs": (1, 2),
        "the table": (0,),
        "the lathe": (8,),
        "the red chair": (1,),
        "the chair closest to the door": (1,),
        "the chair farthest from the door": (2,),
        "the chair to the left of the desk": (1,),
        "the chair to the right of the desk": (2,),
        "the lamp on the desk": (3,),
        "the lamp in the corner": (4,),
        "the tall lamp": (4,),
        "the bed": (),
    }
    seen = {}
    for reference in generate_references(study(), random.Random(0), 12_000):
        for text in expected:
            if plain(reference.text).removesuffix(" of the room").endswith(text) and "." not in reference.text[:-1]:
                exact = plain(reference.text) == text or len(text.split()) > 3
                if exact and not reference.viewer:
                    # A chained sentence ends with the description of its anchor.
                    meant = reference.anchors[:1] if "chained" in reference.tags else reference.targets
                    seen.setdefault(text, set()).add(meant)
    assert seen == {text: {targets} for text, targets in expected.items()}


def test_known_answers_of_a_hand_built_room():
    expected = {
        "how many chairs are there": "two",
        "how many tables are there": "one",
        "is there a lathe in the room": "yes",
        "is there a bed in the room": "no",
        "what color is the desk": "brown",
        "what is on the desk": "lamp",
        "what is above the desk": "picture",
        "where is the picture": "above desk",
        "where is the red chair": "at desk",
    }
    seen = {}
    for question in generate_questions(study(), random.Random(0), 12_000):
        if plain(question.text) in expected:
            seen.setdefault(plain(question.text), set()).add(question.answers[0])
    assert seen == {text: {answer} for text, answer in expected.items()}


@pytest.mark.parametrize(("family", "sign"), [("closest", 1), ("farthest", -1)])
def test_distance_superlatives_win_by_a_margin(references, family, sign):
    for room, reference in tagged(references, family):
        anchor = room.objects[reference.anchors[0]].box.center[:2]
        distance = {i: sign * math.dist(room.objects[i].box.center[:2], anchor) for i in reference.peers}
        own = distance.pop(*reference.targets)
        assert own + 0.3 < min(distance.values()), reference


@pytest.mark.parametrize(
    ("family", "holds"),
    [
        ("near", lambda a, b: gap(a, b) < 0.45),
        ("not_near", lambda a, b: gap(a, b) > 0.9),
        ("on", lambda a, b: gap(a, b) < 0.45 and bounds(a)[0][2] > bounds(b)[0][2] - 0.05),
        ("above", lambda a, b: bounds(a)[0][2] > bounds(b)[1][2]),
        ("under", lambda a, b: bounds(a)[1][2] < bounds(b)[1][2] + 0.45 and gap(a, b) < 1.4),
    ],
)
def test_relations_hold(references, family, holds):
    for room, reference in tagged(references, family):
        assert holds(room.objects[reference.targets[0]], room.objects[reference.anchors[0]]), reference


def test_corners_are_corners(references):
    for room, reference in tagged(references, "corner"):
        low, high = bounds(room.objects[reference.targets[0]])
        assert np.minimum(low[:2] - room.extent[:2], room.extent[2:] - high[:2]).max() < 0.5


def test_left_and_right_follow_the_viewer_or_the_centre_of_the_room(references):
    checked = Counter()
    for room, reference in tagged(references, "side"):
        match = re.search(r"(left|right) (hand )?(side )?of (the|a|an|another) ", plain(reference.text))
        if match and len(reference.anchors) == 1:
            anchor, target = (room.objects[i[0]].box.center for i in (reference.anchors, reference.targets))
            assert (leftwards(eye_of(room, reference), anchor, target) > 0) == (match[1] == "left"), reference
            checked[reference.viewer is None] += 1
    assert min(checked[True], checked[False]) > 3


def test_facing_a_landmark_sets_left_and_right(references):
    checked = 0
    for room, reference in tagged(references, "faced"):
        sides = re.findall(r"\b(left|right)(?:most)?\b", plain(reference.text))
        if len(reference.anchors) == 1 and len(sides) == 1 and " from " not in plain(reference.text):
            eye, faced = eye_of(room, reference), room.objects[reference.anchors[0]].box.center
            ranked = sorted(reference.peers, key=lambda i: leftwards(eye, faced, room.objects[i].box.center))
            assert reference.viewer is None
            assert reference.targets == (ranked[-1 if sides[0] == "left" else 0],), reference
            checked += 1
    assert checked > 10


def test_labels_are_consistent(references):
    for room, reference in references:
        targets, tags = set(reference.targets), reference.tags
        assert targets <= set(reference.peers)
        assert targets.isdisjoint(reference.anchors)
        assert ("absent" in tags) == (not targets)
        assert ("ambiguous" in tags) == (len(targets) > 1 and not reference.plural)
        assert ("distractors" in tags) == (len(targets) == 1 < len(reference.peers))
        assert ("follow_up" in tags) == bool(reference.history)
        assert all(room.objects[i].name != UNKNOWN for i in (*targets, *reference.anchors))
        assert {"colour", "shade", "absent_colour"}.isdisjoint(tags), "these rooms have no colour"
        if reference.viewer:
            (x, y, _), (x0, y0, x1, y1) = reference.viewer.position, room.extent
            assert x0 < x < x1 and y0 < y < y1


def test_an_absent_noun_is_absent(references):
    for room, reference in tagged(references, "absent_target"):
        assert all(plain(reference.text) not in (f"the {o.kind}", f"the {o.name}") for o in room.objects)


def test_the_mix_covers_what_people_say(references):
    shares = Counter(tag for _, reference in references for tag in reference.tags)
    least = {"distractors": 0.35, "closest": 0.07, "absent": 0.08, "plural": 0.03, "no_name": 0.03, "follow_up": 0.01}
    assert {tag for tag, share in least.items() if shares[tag] < share * len(references)} == set()


def test_the_parser_finds_the_targets_of_generated_sentences(references):
    hits = [
        any(name.split()[-1] in r.text[slice(*parse(r.text).nodes[0].head)].lower() for name in (*names, thing.name))
        for room, r in tagged(references, "distractors")
        if {"no_name", "follow_up"}.isdisjoint(r.tags)
        for thing in [room.objects[r.targets[0]]]
        for names in [nouns.names_of(thing.kind)]
    ]
    assert np.mean(hits) > 0.9


def test_counts_and_existence_match_the_objects(questions):
    covers = {"chair": {"chair", "armchair", "office chair"}, "table": {"table", "desk", "coffee table"}}
    covers |= {kind: {kind} for kind in ("bed", "sofa", "pillow", "trash can", "toilet", "sink")}
    checked = 0
    for room, question in questions:
        match = re.fullmatch(r"how many (.+)s are there|is there a (.+) in the room", plain(question.text))
        if match and (kinds := covers.get(match[1] or match[2])):
            members = tuple(i for i, o in enumerate(room.objects) if o.kind in kinds)
            assert question.evidence == members
            assert (str(len(members)) if match[1] else "yes" if members else "no") in question.answers
            checked += 1
    assert checked > 100


def test_answers_are_canonical(questions):
    for _, question in questions:
        answer = question.answers[0]
        assert answer == answer.lower().strip() and 0 < len(answer.split()) <= 24
        needs_no_object = answer in ("no", "zero", "even", "nothing", "not found", "unknown")
        assert bool(question.evidence) or needs_no_object or "room" in question.tags[0], question
        assert not question.evidence or answer not in ("no", "zero", "nothing")
    existence = Counter(question.answers[0] for _, question in tagged(questions, "exists"))
    assert 0.35 < existence["yes"] / existence.total() < 0.65


def test_situated_directions_follow_the_words_or_else_the_viewer(questions):
    checked = 0
    for room, question in tagged(questions, "situated"):
        turn = {"forward": 0, "left": 90, "backward": 180, "right": -90}.get(question.answers[0])
        if question.intent.asked is Asked.WAY:
            viewer = Viewer.at(*question.intent.pose) if question.intent.pose else question.viewer
            (x, y, _), (dx, dy, _) = viewer.position, viewer.forward
            centre = room.objects[question.evidence[0]].box.center
            bearing = math.atan2(centre[1] - y, centre[0] - x) - math.atan2(dy, dx)
            assert math.cos(bearing - math.radians(turn)) > math.cos(math.pi / 4), question
            checked += 1
    assert checked > 10


def test_without_colour_no_answer_is_a_colour():
    answers = {question.answers[0] for question in generate_questions(study(coloured=False), random.Random(0), 1500)}
    assert {word for answer in answers for word in answer.split()}.isdisjoint(NEIGHBOURS)


def test_an_empty_room_holds_nothing():
    room, rng = room_of([]), random.Random(0)
    references, questions = generate_references(room, rng, 50), generate_questions(room, rng, 50)
    assert len(references) == len(questions) == 50
    assert not any(reference.targets for reference in references)
    assert {q.answers[0] for q in questions} <= {"no", "zero", "even", "nothing", "a room with no furniture"}


LABELS = st.sampled_from([*KINDS, "wall", "kitchen_cabinets", "Couch", "lathe", "roll of tape", "a|(b) {c}", ""])
PLACES, SIZES = st.floats(0, 6), st.tuples(*[st.floats(0, 2)] * 3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.builds(item, LABELS, PLACES, PLACES, SIZES, st.sampled_from([None, RED]), PLACES, LABELS)))
def test_any_room_gives_valid_indices(objects):
    room, rng = room_of(objects), random.Random(0)
    for reference in generate_references(room, rng, 30):
        assert reference.text.strip()
        assert {*reference.targets, *reference.peers, *reference.anchors} <= set(range(len(objects)))
    for question in generate_questions(room, rng, 30):
        assert question.text.strip() and question.answers[0]
        assert set(question.evidence) <= set(range(len(objects)))


def fingerprint():
    return ascii([generate(study(), random.Random(1), 400) for generate in (generate_references, generate_questions)])


def test_a_seed_gives_the_same_text_under_any_hash_seed():
    code = f"import runpy; print(runpy.run_path({str(Path(__file__))!r})['fingerprint']())"
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert output.strip() == fingerprint()


def test_every_class_has_names():
    assert set(vocabulary.WORDS) == set(KINDS) - {UNKNOWN}
    assert nouns.names_of("sofa")[:2] == ("sofa", "couch")
    assert "table" in nouns.names_of("desk")
    assert nouns.names_of("lathe") == ("lathe",)
    assert nouns.names_of(UNKNOWN) == ()


@pytest.mark.parametrize(
    ("name", "samples"),
    {
        "white": [(250, 250, 250), (185, 175, 155)],
        "black": [(0, 0, 0), (52, 46, 40)],
        "grey": [(120, 120, 125), (125, 117, 105)],
        "brown": [(130, 90, 50), (75, 50, 32)],
        "beige": [(205, 180, 140)],
        "red": [(220, 20, 20), (115, 38, 32)],
        "blue": [(40, 80, 220), (42, 52, 82)],
        "green": [(40, 160, 60), (62, 80, 45)],
        "yellow": [(220, 200, 50)],
        "orange": [(235, 130, 30)],
    }.items(),
)
def test_colours_keep_their_names_in_dim_warm_light(name, samples):
    assert {colour_name(rgb) for rgb in samples} == {name}
