"""The reader has chosen the kind of answer and its objects. Here the map and the photographs supply the words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from torch import Tensor

from vl3d_ros.language.colours import NEIGHBOURS, colour_name, could_be_called, light_correction
from vl3d_ros.language.inflection import indefinite, is_countable, listed, number_word, plural
from vl3d_ros.language.intents import Asked
from vl3d_ros.models.text import Request
from vl3d_ros.perception.scene import SURE_SCORE, Scene
from vl3d_ros.reasoning import measures
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.reading import Reading, distinct
from vl3d_ros.results import AnswerStatus

MATERIALS = {"wood": "wooden", "metal": "metal", "plastic": "plastic", "glass": "glass", "fabric": "fabric"}
MATERIALS |= {"leather": "leather", "ceramic": "ceramic", "stone": "stone", "paper": "paper", "cardboard": "cardboard"}
SHAPES = ("rectangular", "square", "round", "l-shaped")
LISTED_KINDS = 12
NOTHING_FITS = 0.1  # "What is on the desk?" is answered with "nothing" below this chance that something is.
_OPTIONS = re.compile(r".*\b(\w+) or (\w+)")
_UNNAMED = "object"
_SHELL = ("wall", "floor", "ceiling")
_OF_ANY_OBJECT = (Asked.NAME, Asked.WAY)


@dataclass(frozen=True)
class Reply:
    """`evidence` pairs rows of the map with their scores."""

    text: str
    evidence: tuple[tuple[int, float], ...] = ()
    status: AnswerStatus = AnswerStatus.ANSWERED
    notes: tuple[str, ...] = ()


def refusal(reading: Reading) -> Reply | None:
    if reading.asked is Asked.UNKNOWN:
        return _cannot_tell("from a scan")
    return None if reading.missing is None else _not_seen(reading.missing.noun)


def _cannot_tell(why: str, evidence: tuple[tuple[int, float], ...] = ()) -> Reply:
    return Reply(f"I cannot tell {why}", evidence, AnswerStatus.UNKNOWN)


def _not_seen(noun: str | None) -> Reply:
    if not noun:
        return Reply("I have not seen such a thing", status=AnswerStatus.NOT_FOUND)
    thing = indefinite(noun) if is_countable(noun) else f"any {noun}"
    return Reply(f"I have not seen {thing}", status=AnswerStatus.NOT_FOUND)


@dataclass(frozen=True)
class Replier:
    """`write` asks 3UR-LLM."""

    scene: Scene
    reading: Reading
    looks: Looks | None
    write: Callable[[Request, Tensor], Reply]

    def reply(self) -> Reply:
        reading = self.reading
        about_many = {
            Asked.FREE_TEXT: self._free_text,
            Asked.YES_OR_NO: self._yes_or_no,
            Asked.COUNT: lambda: self._of_all(lambda rows: number_word(len(rows))),
            Asked.PARITY: lambda: self._of_all(lambda rows: "odd" if len(rows) % 2 else "even"),
            Asked.LIST: lambda: self._of_all(self._inventory),
            Asked.INVENTORY: self._room_description,
        }
        if reading.asked in about_many:
            return about_many[reading.asked]()
        if not reading.eligible.any():
            return _not_seen(reading.focus.noun if reading.focus else None)
        if reading.asked not in _OF_ANY_OBJECT and self._names_only_the_shell():
            return _cannot_tell("that of a wall, floor or ceiling, as the map holds only objects")
        about_one = {
            Asked.NAME: self._name,
            Asked.WHERE: self._where,
            Asked.ROOM: self._room,
            Asked.LAST_SEEN: self._last_seen,
            Asked.DESCRIPTION: self._description,
            Asked.COLOUR: self._colour,
            Asked.SHAPE: self._shape,
            Asked.MATERIAL: lambda: self._by_photographs(MATERIALS),
            Asked.OPEN_OR_SHUT: lambda: self._by_photographs({"open": "open", "closed": "closed"}),
            Asked.IS_OPEN: lambda: self._by_photographs({"yes": "open", "no": "closed"}),
            Asked.IS_SHUT: lambda: self._by_photographs({"no": "open", "yes": "closed"}),
            Asked.EITHER: self._either,
            Asked.DISTANCE: self._with_anchor,
            Asked.SIDE: self._with_anchor,
            **dict.fromkeys(measures.SIZES, self._size),
            **dict.fromkeys((Asked.RANGE, *measures.DIRECTIONS), self._from_the_speaker),
        }
        return about_one[reading.asked]()

    def _names_only_the_shell(self) -> bool:
        phrases = self.reading.request.phrases
        return self.reading.focus is None and any(phrase.noun.rstrip("s") in _SHELL for phrase in phrases)

    @cached_property
    def _chances(self) -> np.ndarray:
        """Of being the one object that is asked about."""
        chances = np.exp(self.reading.rank - self.reading.rank.max()).clip(1e-12) * self.reading.eligible
        return chances / chances.sum()

    @cached_property
    def _row(self) -> int:
        return int(self._chances.argmax())

    @cached_property
    def _boxes(self) -> np.ndarray:
        return self.scene.tensors.boxes[0, : len(self.reading.rank)].numpy()

    def _about_it(self, text: str, *others: int) -> Reply:
        """An answer about the chosen object. The evidence may go on with other objects that it names."""
        evidence = (self._row, float(self._chances[self._row])), *((row, self._score(row)) for row in others)
        is_open = self._chances[self._row] < 0.6 and self.reading.focus is not None
        notes = ("several objects could be meant; the answer is about the first of the evidence",) if is_open else ()
        return Reply(text, evidence, notes=notes)

    def _score(self, row: int) -> float:
        return self.scene.tensors.objects[row].score

    def _likeliest(self, values: Sequence[str | None]) -> str | None:
        """The value, of one for each object, that the most chance lies on."""
        totals: Counter[str | None] = Counter()
        for value, chance in zip(values, self._chances.tolist(), strict=True):
            totals[value] += chance  # type: ignore[assignment]
        return totals.most_common(1)[0][0]

    def _fitting(self, least: int = 0) -> np.ndarray:
        """The rows that fit, best first. If many half fit, as many as are expected to."""
        fit = self.reading.fit * self.reading.eligible
        rows = distinct(self.scene, np.argsort(-fit, kind="stable")[: int(self.reading.eligible.sum())])
        return rows[: int((fit[rows] > 0.5).sum()) or max(round(fit[rows].sum()), least)]

    def _of_all(self, words: Callable[[np.ndarray], str], least: int = 0) -> Reply:
        rows = self._fitting(least)
        return Reply(words(rows), tuple((row, float(self.reading.fit[row])) for row in rows.tolist()))

    def _yes_or_no(self) -> Reply:
        if self.reading.any_fits < 0.5 or not self.reading.eligible.any():
            return Reply("no")
        return self._of_all(lambda _: "yes", least=1)

    def _inventory(self, rows: np.ndarray) -> str:
        """Each kind once, with its count."""
        counts = Counter(self.reading.labels[row] for row in rows)
        kinds = [
            f"{number_word(count)} {plural(label)}" if count > 1 and is_countable(label) else indefinite(label)
            for label, count in counts.items()
        ]
        more = ["more"] if len(kinds) > LISTED_KINDS else []
        return listed(kinds[:LISTED_KINDS] + more) or "nothing"

    def _room_description(self) -> Reply:
        largest_first = np.argsort(-self._boxes[:, 3:].clip(0.1).prod(1), kind="stable")
        rows = distinct(self.scene, largest_first[self._landmarks[largest_first]])
        text = f"a room with {self._inventory(rows)}" if len(rows) else "a room in which I have seen nothing"
        return Reply(text, tuple((row, self._score(row)) for row in rows.tolist()))

    @cached_property
    def _landmarks(self) -> np.ndarray:
        """Which objects are sure and have a name."""
        return np.array(
            [item.score >= SURE_SCORE and item.label != _UNNAMED for item in self.scene.tensors.objects], bool
        )

    def _free_text(self) -> Reply:
        """3UR-LLM reads the question without any situation before it."""
        request = self.reading.request
        question = re.split(r"\. +(?=\w)", request.text[: request.own_length])[-1]
        return self.write(Request.of(question, request.viewer, ()), 0 * self.reading.matches.chances)

    def _name(self) -> Reply:
        if self.reading.any_fits < NOTHING_FITS and self.reading.focus is None:
            return Reply("nothing")
        labels = [label if label != _UNNAMED else str(row) for row, label in enumerate(self.reading.labels)]
        label = self._likeliest(labels)
        row = int((self._chances * [own == label for own in labels]).argmax())
        name, focus = self.reading.labels[row], self.reading.focus
        if focus and focus.noun == name and not focus.is_determined and (colour := self._rgb(row)):
            name = f"{colour_name(colour)} {name}"  # "What kind of chair is it?" is not answered by "chair".
        return Reply(name, ((row, float(self._chances[row])),))

    def _place(self) -> tuple[str, tuple[int, ...]]:
        extent = self.scene.surveyed.extent[0].numpy()
        place, anchor = measures.whereabouts(self._boxes, self._row, self._landmarks, self.reading.labels, extent)
        room = self.scene.room_of(self.scene.tensors.objects[self._row]) if len(self.scene.rooms) > 1 else None
        return (f"{place}, in the {room}" if room else place), () if anchor is None else (anchor,)

    def _where(self) -> Reply:
        place, anchors = self._place()
        return self._about_it(place, *anchors)

    def _description(self) -> Reply:
        (place, anchors), colour = self._place(), self._colour()
        adjective = colour.text if colour.status is AnswerStatus.ANSWERED else ""
        return self._about_it(f"{indefinite(self.reading.labels[self._row], adjective)} {place}", *anchors)

    def _unknown(self, why: str) -> Reply:
        return _cannot_tell(why, self._about_it("").evidence)

    def _room(self) -> Reply:
        room = self.scene.room_of(self.scene.tensors.objects[self._row])
        return self._about_it(room) if room else self._unknown("which room it is in, as that room has no name")

    def _last_seen(self) -> Reply:
        objects = self.scene.tensors.objects
        if (seen := objects[self._row].last_seen) is None:
            return self._unknown("when, as this scene has no clock")
        return self._about_it(measures.time_ago(max(item.last_seen or seen for item in objects) - seen))

    def _by_photographs(self, adjectives: dict[str, str]) -> Reply:
        """The answer whose adjective the object's photographs bear out best."""
        label = self.reading.labels[self._row]
        if self.looks:
            shares = self.looks.choose(self.scene, [f"{adjective} {label}" for adjective in adjectives.values()])
            if not np.isnan(shares[self._row]).any():
                return self._about_it(list(adjectives)[int(shares[self._row].argmax())])
        return self._unknown(f"without a photograph of the {label}")

    def _either(self) -> Reply:
        options = _OPTIONS.match(self.reading.request.text[: self.reading.request.own_length])
        return (
            self._by_photographs({word: word for word in options.groups()}) if options else self._unknown("from a scan")
        )

    def _rgb(self, row: int) -> list[float] | None:
        """An object's colour, allowing for the room's light."""
        own, room = self.scene.tensors.objects[row].colour, self.scene.surveyed.cloud.rgb
        if own is None:
            return None
        correction = 1 if room is None else self.scene.surveyed.memo(light_correction, lambda: light_correction(room))
        return np.multiply(own, correction).clip(max=255).tolist()

    def _colour(self) -> Reply:
        """Photographs choose among the names that the measured colour allows."""
        rgb = self._rgb(self._row)
        if rgb is None:
            return self._unknown("without colour")
        measured = colour_name(rgb)
        seen = self._by_photographs({name: name for name in NEIGHBOURS if could_be_called(rgb, measured, name)})
        return seen if seen.status is AnswerStatus.ANSWERED else self._about_it(measured)

    def _shape(self) -> Reply:
        """Without photographs, 3UR-LLM is asked about the chosen object alone."""
        seen = self._by_photographs({shape: shape for shape in SHAPES})
        if seen.status is AnswerStatus.ANSWERED:
            return seen
        match = 0 * self.reading.matches.chances[:, :1]
        match[self._row] = 1
        shape = self.write(Request.of(f"what shape is the {self.reading.labels[self._row]}?", None, ()), match).text
        if shape not in SHAPES:
            return self._unknown("its shape from its box")
        return replace(self._about_it(shape), notes=("the shape is judged from the object's kind and box",))

    def _size(self) -> Reply:
        box, frame = self.scene.tensors.objects[self._row].box, self.scene.frame
        return self._about_it(measures.size_words(self.reading.asked, box, frame, self._boxes[self._row]))

    def _with_anchor(self) -> Reply:
        others = self.reading.anchor * (np.arange(len(self._boxes)) != self._row)
        if not others.any():
            return self._unknown("which two objects are meant")
        anchor = int(others.argmax())
        own, other = self._boxes[self._row], self._boxes[anchor]
        if self.reading.asked is Asked.DISTANCE:
            return self._about_it(measures.metres(float(measures.gaps(own, other))), anchor)
        viewer = self.reading.request.viewer
        eye = np.array(viewer.position[:2]) if viewer else self.scene.surveyed.extent[0].mean(0).numpy()
        return self._about_it(measures.side_of(own, other, eye), anchor)

    def _from_the_speaker(self) -> Reply:
        reading = self.reading
        if reading.sectors is None:
            return self._unknown("without knowing where you are")
        if reading.asked is Asked.RANGE:
            reply = self._about_it(measures.metres(reading.ranges[self._row]))
            return replace(reply, notes=(*reply.notes, "the distance is along the floor, to the object's centre"))
        return self._about_it(measures.direction(reading.asked, self._chances @ reading.sectors))
