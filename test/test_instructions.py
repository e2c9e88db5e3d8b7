import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import InputError
from vl3d_ros.navigation.instructions import (
    NegatedInstruction,
    NoDestination,
    UnsupportedInstruction,
    is_stop,
    needs_history,
    parse_instruction,
    parse_reply,
    parse_search,
)

TARGETS = [
    "the chair by the window",
    "the chair closest to the door",
    "the lamp to the left of the sofa",
    "the table between the sofa and the tv",
    "the desk with a lamp and a laptop on it",
    "the black and white chair",
    "the second chair from the left",
    "the sofa, the one near the door",
    "the shelf that is 1.5 m tall",
    "the notice board",
    "the stove",
    "sofa",
    "the big, red chair",
    "the white mug",
    "the game controller",
    "my backpack",
    "anna's desk",
    "the stop sign",
    "the l-shaped couch in the corner of the room",
    "the small round coffee table in front of the tv",
    "the ergonomic office chair",
    "the espresso machine on the kitchen counter",
    "the theremin",
    "the tall harpsichord next to the samovar",
    "the birdcage",
    "the trash can under the desk",
    "the chest of drawers",
    "the stack of books on the floor",
    "the picture hanging above the bed",
    "the chair on your left",
    "the leftmost chair",
    "the chair that is farthest from me",
    "the table which has a vase on it",
    "the cabinet with two doors",
    "the bench at the foot of the bed",
    "the light blue armchair by the window and near the lamp",
    "the chair. it is next to the door",
    "a chair",
    "the travel mug",
    "the smoke detector",
    'the "espresso tamper"',
    "the smallest of the chairs",
    "the chair (the red one)",
    "the most distant chair",
    "your charging dock",
    "the white dry-erase board",
    "the wi-fi router",
    "the pull-out couch",
    "the emergency stop button",
    "the chairs around the table",
    "the desk that is along the wall",
    "the table surrounded by chairs",
    "the chair in the master bedroom",
    "the bed in bedroom 2",
]
OPENINGS = ["", "Hello, ", "please ", "Hey robot! ", "OK, now ", "Could you please ", "Hi there. I'd like you to "]
VERBS = [
    *("go to", "head for", "go directly to", "drive straight over to", "make your way to", "navigate to", "approach"),
    *("move towards", "come back to", "go and stand by", "take me to", "park next to"),
]
JOINERS = [", then go to ", " and then ", ", then to ", ". After that, head for ", " and go to ", ", then back to "]
CLOSINGS = ["", ".", "!", " please", ", thank you.", " now", ", then stop", " and wait there", " for me, will you?"]
# Times, manners, conditions, routes, other places, retractions, further commands and plain leftovers.
EXTRAS = """in 10s|on monday|as soon as i say|at 0.1 m/s|upstairs|actually wait|abort|- pick up the cup|tomorrow|tonight
    |at noon|at 5|at 17:30|in a minute|in the morning|in two hours|on the hour|on the dot|at the weekend|next week|soon
    |later|by friday|before lunch|after me|every day|for five minutes|twice|at the end of the day|closer to the time
    |at the bell|on the green light|on my signal|on my mark|on the count of three|in a bit|in a second|in the end
    |slowly|slow|fast|quick|at half speed|at a crawl|at your own pace|with care|with the utmost caution|in reverse
    |in silence|backwards|sideways|like a crab|on tiptoe|with your lights off|with the lights on|under my supervision
    |if it is free|unless i call|provided it is safe|once i leave|when ready|in case of fire|assuming you can|maybe
    |through the door|around the table|from the left|by the shortest route|along the wall|in a straight line|halfway
    |downstairs|outside|on the second floor|in the next room|next door|in another building|or the bed|and back
    |stop|halt|wait|hold on|never mind|scratch that|just kidding|oops|sorry|i mean the bed|cancel that|no|nope
    |and sit down|to charge|grab the cup|open the door|turn left|then mop|then dance|and wait 5 minutes|and wait for me
    |pick up cup|take out trash|plug in lamp|directly along the wall|right around the table
    |is what he said|xyzzy|bitte nicht|ma\u00f1ana|\u505c|\U0001f6d1|42|; rm -rf /|(later)""".split("|")


def generated(rng):
    """An ordinary instruction's parts, and its targets."""
    targets = [rng.choice(TARGETS), *rng.choices([t for t in TARGETS if t != "sofa"], k=rng.randrange(3))]
    steps = [f"{rng.choice(VERBS)} {targets[0]}", *(rng.choice(JOINERS) + target for target in targets[1:])]
    return [rng.choice(OPENINGS), *steps, rng.choice(CLOSINGS)], tuple(targets)


def accepted(text):
    with contextlib.suppress(InputError):
        return parse_instruction(text)


def test_generated_polite_instructions_are_accepted():
    rng = random.Random(0)
    cases = [generated(rng) for _ in range(400)]
    assert ["".join(parts) for parts, targets in cases if accepted("".join(parts)) != targets] == []


def test_nothing_may_follow_a_target():
    targets = ["the sofa", "the glass", "the light", "the theremin", "the chair by the window", "sofa", "the red one"]
    texts = [f"go to {target}{gap}{extra.strip()}" for target in targets for gap in (" ", ", ") for extra in EXTRAS]
    assert list(filter(accepted, texts)) == []


def test_generated_instructions_with_anything_more_are_refused():
    rng, texts = random.Random(0), []
    for extra in EXTRAS * 4:
        parts, _ = generated(rng)
        parts.insert(rng.randrange(len(parts)), f"{rng.choice([' ', ', ', '. '])}{extra.strip()} ")
        texts.append("".join(parts))
    assert list(filter(accepted, texts)) == []


@pytest.mark.parametrize("text", ["come to a halt", "come to a complete stop", "return to start", "go to sleep"])
def test_an_idiom_is_no_destination(text):
    with pytest.raises(NoDestination):
        parse_instruction(text)


def test_a_refusal_quotes_what_was_not_understood():
    with pytest.raises(UnsupportedInstruction, match='"as soon as i say" is not understood'):
        parse_instruction("go to the sofa as soon as I say")


def test_only_a_target_that_refers_back_needs_the_history():
    assert all(map(needs_history, ["it", "the other one", "the red one", "another chair", "the lamp next to it"]))
    assert not any(map(needs_history, TARGETS))


@pytest.mark.parametrize(
    "form", ["go to {}", "Please drive over to {}.", "Robot, could you approach {}?", "HEAD TOWARDS {} and wait there"]
)
@pytest.mark.parametrize("target", TARGETS)
def test_the_target_is_kept_whole(form, target):
    assert parse_instruction(form.format(target)) == (target,)


@pytest.mark.parametrize(
    "text",
    [
        "go to the sofa then go to the door",
        "Go to the sofa, then to the door.",
        "first go to the sofa and then the door",
        "Go to the sofa. After that, come back to the door, please",
        "go to the sofa and go to the door",
        "go to the sofa;\r\n finally visit the door",
    ],
)
def test_steps(text):
    assert parse_instruction(text) == ("the sofa", "the door")


@pytest.mark.parametrize(
    "text",
    [
        "don't go to the sofa",
        "Don\u2019t go to the sofa",
        "dont go to the sofa",
        "do not go to the sofa",
        "never approach the stairs",
        "stay away from the door",
        "go to the sofa, then avoid the table",
        "go to the sofa, no, the table",
        "go to any chair but the red one",
        "go to the table instead of the sofa",
    ],
)
def test_negations_are_refused(text):
    with pytest.raises(NegatedInstruction):
        parse_instruction(text)


@pytest.mark.parametrize(
    "text",
    [
        "the sofa",
        "pick up the cup",
        "did you go to the sofa?",
        "go away from the sofa",
        "go to",
        "go to the left",
        "go to 1.5, 2",
        "go to the sofa then",
        "go to the table and pick up the cup",
        "go to the table, pick up the cup",
        "go to the table to fetch my keys",
        "go to the table with the lamp and switch it on",
        "go to the table and the chair",
        "go to the table or the chair",
        "go to the door if it is open",
        "go to the door after the sofa",
        "go to the door in 5 minutes",
        "go to the door slowly",
        "go to the door via the kitchen",
        "go to the sofa then dance",
        "go to the upstairs sofa",
        "go to that later",
        " then ".join(["go to the sofa"] * 11),
    ],
)
def test_anything_more_than_going_to_objects_is_refused(text):
    with pytest.raises(UnsupportedInstruction):
        parse_instruction(text)


def test_a_search_has_one_target_and_nothing_more():
    assert [parse_search(f"Please look for {target}, thanks") for target in TARGETS] == TARGETS
    assert not any(parse_search(f"find the mug{gap}{extra.strip()}") for gap in (" ", ", ") for extra in EXTRAS)
    assert not any(map(parse_search, ["don't find the mug", "find the mug, then go to the sofa", "find out", "find"]))


def test_a_reply_is_a_description_and_nothing_more():
    replies = ["The left one, please", "I mean the red mug", "go to the left one", "red", "in the kitchen", "number 7"]
    wanted = ["the left one", "the red mug", "the left one", "red", "the one in the kitchen", "number 7"]
    assert list(map(parse_reply, replies)) == wanted
    assert not any(parse_reply(f"the left one{gap}{extra.strip()}") for gap in (" ", ", ") for extra in EXTRAS)
    assert not any(
        map(parse_reply, ["not the left one", "neither", "stop", "yes", "go to the sofa", "ok", "right, ok"])
    )


def test_stop():
    assert all(map(is_stop, ["stop", "STOP!", "please stop now", "cancel that", "no, stop!", "emergency stop"]))
    assert not any(map(is_stop, ["go to the stop sign", "stopwatch"]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(TARGETS), min_size=1, max_size=5), st.data())
def test_any_steps_come_back_in_order_unless_one_is_negated(targets, data):
    steps = [f"go to {target}" for target in targets]
    assert parse_instruction(", then ".join(steps)) == tuple(targets)
    index = data.draw(st.integers(0, len(steps) - 1))
    steps[index] = f"do not {steps[index]}"
    with pytest.raises(NegatedInstruction):
        parse_instruction(", then ".join(steps))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=40))
def test_any_text_gives_targets_or_a_refusal(text):
    with contextlib.suppress(InputError):
        assert all(target.strip() for target in parse_instruction(f"go to {text}"))
