"""Questions about what an object is like: colour, shape, size, type, and comparisons of these."""

from __future__ import annotations

from vl3d_ros.language.inflection import tidy
from vl3d_ros.language.intents import Asked
from vl3d_training.language import facts, nouns, vocabulary
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_places import whereabouts
from vl3d_training.language.asking import (
    any_subject,
    colour_answers,
    label,
    labels,
    largest_first,
    question,
    subject,
    yes_or_no,
)
from vl3d_training.language.describe import single_out
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question

_SHAPE_VARIANTS = {"round": ("circular", "circle"), "rectangular": ("rectangle",), "l-shaped": ("l shaped", "l shape")}
# Wrong colours are drawn about as often as things have them, so that a colour's name does not hint at the answer.
_COMMON_COLOURS = "brown|brown|brown|grey|grey|grey|white|white|black|black|beige|beige|blue|green|red|purple|pink"


def colour(speaker: Speaker) -> Question | None:
    layout, index = speaker.layout, speaker.any_object()
    name = layout.colours[index]
    if name is None:
        about = subject(speaker, index, colour=False) if speaker.chance(0.05) else None
        return (
            question(speaker.say(phrases.COLOUR, **about.slots), ["unknown"], [index], "colour", Asked.COLOUR)
            if about
            else None
        )
    noun = speaker.noun(index)
    peers = layout.members[noun]
    if len(peers) > 1 and all(layout.colours[peer] == name for peer in peers) and speaker.chance(0.6):
        # Where they all match, people do not say which one they mean.
        a, verb = (nouns.plural(noun), "are") if nouns.is_plural(noun) or speaker.chance(0.5) else (noun, "is")
        return question(
            speaker.say(phrases.COLOUR, a=f"the {a}", **{"is": verb}),
            colour_answers(name),
            peers,
            "colour",
            Asked.COLOUR,
        )
    about = subject(speaker, index, colour=False)
    if about is None:
        return None
    text = speaker.say(phrases.COLOUR, **about.slots)
    if len(about.facts) == 1 and about.facts[0].anchors and not about.facts[0].among and speaker.chance(0.25):
        rest = Sentence(speaker, about.noun).modifiers(about.facts)[1]
        if not rest.startswith(("with", "that")):
            text = speaker.say(phrases.COLOUR_OF_KIND, noun=about.noun, rest=rest, **about.slots)
    return question(text, colour_answers(name), [index], "colour", Asked.COLOUR)


def check_colour(speaker: Speaker) -> Question | None:
    """ "is the chair red?", "is the chair red or blue?"."""
    layout, about = speaker.layout, any_subject(speaker, colour=False)
    name, wrong = about and layout.colours[about.index], speaker.say(_COMMON_COLOURS)
    if not about or not name or layout.might_be(about.index, wrong):
        return None
    if speaker.chance(0.3):
        b, c = speaker.some([name, wrong], 2)
        return question(
            speaker.say(phrases.EITHER, b=b, c=c, **about.slots), [name], [about.index], "colour", Asked.COLOUR
        )
    yes = speaker.chance(0.5)
    return yes_or_no(
        speaker.say(phrases.VERIFY, rest=name if yes else wrong, **about.slots), yes, [about.index], "verify"
    )


def shape(speaker: Speaker) -> Question | None:
    layout = speaker.layout
    options = [i for i in layout.named if layout.objects[i].shape or layout.kinds[i] in vocabulary.RECTANGULAR]
    stated = [index for index in options if layout.objects[index].shape]
    about = (
        subject(speaker, speaker.rng.choice(stated if stated and speaker.chance(0.6) else options)) if options else None
    )
    if about is None:
        return None
    item = layout.objects[about.index]
    name = item.shape or "rectangular"
    if item.shape is None and (sides := sorted(item.box.size))[2] < 1.25 * sides[1]:
        return None
    wrong = speaker.say("square|rectangular") if name in ("round", "l-shaped") else "round"
    roll = speaker.rng.random()
    if roll < 0.1 and item.shape:
        yes = speaker.chance(0.5)
        text = speaker.say(phrases.VERIFY, rest=name if yes else wrong, **about.slots)
        return yes_or_no(text, yes, [about.index], "verify")
    b, c = speaker.some([name, wrong], 2)
    text = speaker.say(phrases.EITHER_SHAPE if roll < 0.35 else phrases.SHAPE, b=b, c=c, **about.slots)
    return question(text, (name, *_SHAPE_VARIANTS.get(name, ())), [about.index], "shape", Asked.SHAPE)


def size(speaker: Speaker) -> Question | None:
    """ "large" or "small"."""
    layout, about = speaker.layout, any_subject(speaker)
    if about is None or any(fact.key in facts.SUPERLATIVES for fact in about.facts):
        return None
    volume = layout.measures["volume"][about.index]
    if 0.12 < volume < 0.7:
        return None
    answers = ("small", "little") if volume <= 0.12 else ("large", "big")
    return question(speaker.say(phrases.SIZE, **about.slots), answers, [about.index], "size", Asked.FREE_TEXT)


def subtype(speaker: Speaker) -> Question | None:
    """ "what kind of table is next to the sofa?"."""
    layout = speaker.layout
    options = [
        (index, word)
        for index in layout.named
        for word in ("chair", "table", "cabinet")
        if word in layout.words[index] and layout.kinds[index] != word
    ]
    if not options:
        return None
    index, word = speaker.rng.choice(options)
    said = single_out(speaker, index, layout.members[word], speaker.say("near|near|at|side|corner|middle|under"))
    before, rest = Sentence(speaker, word).modifiers(said or ())
    if not said or len(said) > 1 or before:
        return None
    text = speaker.say(phrases.TYPE, noun=word, rest=rest, **{"is": "is"})
    return question(text, [layout.kinds[index], layout.names[index]], [index], "type", Asked.NAME)


def compare(speaker: Speaker) -> Question | None:
    layout = speaker.layout
    first, second = (any_subject(speaker, colour=False, place=speaker.chance(0.3)) for _ in range(2))
    if not first or not second or label(layout, first.index) == label(layout, second.index):
        return None
    key, pair = speaker.rng.choice(list(phrases.COMPARATIVES)), (first.index, second.index)
    winner = next((a for a, b in (pair, pair[::-1]) if facts.beats(layout, key, a, b)), None)
    if winner is None:
        return None
    more = speaker.say(phrases.COMPARATIVES[key])
    if speaker.chance(0.5):
        text = speaker.say(phrases.IS_MORE, more=more, b=second.text, **first.slots)
        return yes_or_no(text, winner == first.index, pair[:1], "compare", pair[1:])
    text = speaker.say(phrases.WHICH_IS, more=more, a=first.text, b=second.text)
    named = first.noun if winner == first.index else second.noun
    return question(text, [named, *labels(layout, [winner])], [winner], "compare", Asked.NAME)


def largest(speaker: Speaker) -> Question | None:
    layout = speaker.layout
    first, *rest = largest_first(layout, range(len(layout.objects)))[:2]
    if not layout.kinds[first] or not all(facts.beats(layout, "largest", first, other) for other in rest):
        return None
    return question(speaker.say(phrases.LARGEST), labels(layout, [first]), [first], "compare", Asked.NAME)


def describe_object(speaker: Speaker) -> Question | None:
    """Always colour, shape, kind and place, in that order."""
    layout, about = speaker.layout, any_subject(speaker, colour=False, place=False)
    if about is None:
        return None
    index = about.index
    adjectives = " ".join(filter(None, (layout.colours[index], layout.objects[index].shape)))
    places = whereabouts(layout, index)
    answer = f"{nouns.indefinite(label(layout, index), adjectives)} {places[0].sentence if places else ''}"
    return question(
        speaker.say(phrases.DESCRIBE, **about.slots), [tidy(answer)], [index], "describe_object", Asked.DESCRIPTION
    )
