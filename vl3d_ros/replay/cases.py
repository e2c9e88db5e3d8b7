"""Cases: a sentence or question, when to ask it, and what is expected."""

from __future__ import annotations

import difflib
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import Vector
from vl3d_ros.geometry.box import Box
from vl3d_ros.replay.case_files import read_rows
from vl3d_ros.requests import Viewer, check_text

EXPECTATIONS = ("box", "point", "answer", "absent", "refused")
_BOX_COLUMNS = ("x", "y", "z", "size_x", "size_y", "size_z", "yaw")
_KEYS = {
    **{key: key for key in ("kind", "text", "time", "viewer", "group", *EXPECTATIONS, *_BOX_COLUMNS)},
    "points": "point",
    **{f"{centre}_{axis}": axis for centre in ("center", "centre") for axis in "xyz"},
    **{"boxes": "box", "answers": "answer", "sentence": "text", "question": "text", "query": "text", "type": "kind"},
}
_REMARKS = ("", "id", "name", "note", "notes", "comment", "comments")
_FLAGS = {**dict.fromkeys(("true", "yes", "y", "1", "x"), True), **dict.fromkeys(("false", "no", "n", "0"), False)}


@dataclass(frozen=True)
class Case:
    """`time` is in seconds into the bag, or None for its end. Any one of `boxes`, `points` or `answers` is right.

    An instruction may have to be `refused`. Cases of one `group` are also scored together.
    """

    kind: str
    text: str
    time: float | None = None
    boxes: tuple[Box, ...] = ()
    answers: tuple[str, ...] = ()
    absent: bool = False
    viewer: Viewer | None = None
    group: str = ""
    line: int | None = None
    points: tuple[Vector, ...] = ()
    refused: bool = False

    def to_dict(self) -> dict[str, object]:
        """The case as a file of cases holds it."""
        viewer = self.viewer and [*self.viewer.position[:2], math.atan2(self.viewer.forward[1], self.viewer.forward[0])]
        optional = {
            "box": [box.to_dict() for box in self.boxes],
            "point": [list(point) for point in self.points],
            "answer": list(self.answers),
            "absent": self.absent,
            "refused": self.refused,
            "viewer": viewer,
            "group": self.group,
        }
        timed = {} if self.time is None else {"time": self.time}
        return {"kind": self.kind, "text": self.text, **timed, **{key: item for key, item in optional.items() if item}}


def read_cases(path: Path) -> tuple[list[Case], list[str]]:
    """The cases, and notes on what was ignored."""
    cases, ignored = [], set[str]()
    try:
        for line, row in read_rows(path, lambda name: _KEYS.get(_spelling(name)) == "text"):
            try:
                cases.append(_parse(_values(row, ignored), line))
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
        if not cases:
            raise InputError("it holds no cases")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return cases, [f"{path.name}: ignored the unknown keys {', '.join(sorted(ignored))}"] if ignored else []


def write_cases(path: Path, cases: Iterable[Case]) -> None:
    """As JSON Lines."""
    files.write_text(path, "".join(json.dumps(case.to_dict()) + "\n" for case in cases))


def _spelling(key: str) -> str:
    """Both "Expected box" and "Time (s)" are plain keys."""
    key = re.sub(r"[(\[](s|secs?|seconds|m|rad)[)\]]", "", key.lower())
    return re.sub(r"\W+", "_", key.strip()).strip("_").removeprefix("expected_")


def _values(row: object, ignored: set[str]) -> dict[str, object]:
    if isinstance(row, str):
        return {"text": row}
    if not isinstance(row, Iterable):
        raise InputError("a case must be a mapping with a text")
    values: dict[str, object] = {}
    for written, value in row:
        key, value = _spelling(written), value.strip() if isinstance(value, str) else value
        if key in _REMARKS or value in (None, "", []):
            continue
        if key not in _KEYS:
            # A misspelt expectation would leave its case unscored, and the score would look better for it.
            if close := difflib.get_close_matches(key, [*_KEYS, "expected"], 1, 0.65):
                meant = "box, answer or absent" if close[0] == "expected" else _KEYS[close[0]]
                raise InputError(f"{written!r} is not a key; did you mean {meant}?")
            ignored.add(written)
        elif _KEYS[key] in values:
            raise InputError(f"{_KEYS[key]} is given twice")
        else:
            values[_KEYS[key]] = value
    return values


def _parse(values: dict[str, object], line: int) -> Case:
    if not isinstance(written := values.get("text"), str):
        raise InputError("the case has no text")
    text = check_text(written)
    boxes = _boxes(values["box"]) if "box" in values else _box_from_columns(values)
    answers = _answers(values.get("answer", []))
    points = _points(values)
    absent, refused = _flag(values, "absent"), _flag(values, "refused")
    of_object = [expected for expected in (boxes, points, absent, refused) if expected]
    guess = "follow" if refused else "ask" if answers or (text.endswith("?") and not of_object) else "ground"
    kind = str(values.get("kind", guess)).lower()
    if kind not in ("ground", "ask", "follow"):
        raise InputError(f"kind must be ground, ask or follow, not {values['kind']!r}")
    if (of_object if kind == "ask" else answers) or len(of_object) > 1 or (refused and kind != "follow"):
        raise InputError(
            "an ask case expects an answer, and a ground case either a box, a point or absent; "
            "a follow case may also expect to be refused"
        )
    viewer = Viewer.at(*_numbers(values["viewer"], "viewer (x, y, yaw)", 3)) if "viewer" in values else None
    time = _seconds(values["time"]) if str(values.get("time", "end")).lower() != "end" else None
    return Case(kind, text, time, boxes, answers, absent, viewer, str(values.get("group", "")), line, points, refused)


def _flag(values: dict[str, object], key: str) -> bool:
    if (flag := _FLAGS.get(str(values.get(key, False)).lower())) is None:
        raise InputError(f"{key} must be true or false, not {values[key]!r}")
    return flag


def _points(values: dict[str, object]) -> tuple[Vector, ...]:
    value = values.get("point", [[values[axis] for axis in "xyz"]] if _is_point_in_columns(values) else [])
    is_several = isinstance(value, list) and all(isinstance(item, list) for item in value)
    items = value.split("|") if isinstance(value, str) else value if isinstance(value, list) and is_several else [value]
    return tuple((x, y, z) for x, y, z in (_numbers(item, "point (x, y, z)", 3) for item in items))


def _is_point_in_columns(values: dict[str, object]) -> bool:
    return values.keys() & set(_BOX_COLUMNS) == set("xyz")


def _answers(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else value.split("|") if isinstance(value, str) else [value]
    if any(isinstance(item, list | dict) or item is None for item in items):
        raise InputError(f"answer must be a text or a list of texts, not {value!r}")
    # A spreadsheet or JSON turns yes into TRUE, and 3 into 3.0.
    texts = [re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", str(item).strip()) for item in items]
    return tuple({"true": "yes", "false": "no"}.get(text.lower(), text) for text in texts if text)


def _seconds(value: object) -> float:
    """Seconds, or minutes:seconds with optional hours before them."""
    parts = [_number(part, "time") for part in re.sub(r"\s*(s|secs?|seconds)$", "", str(value)).split(":")]
    seconds = sum(part * 60**power for power, part in enumerate(reversed(parts)))
    if min(parts) < 0 or seconds > 1e7 or len(parts) > 3:
        raise InputError(f"time must be seconds into the bag, not {value!r}")
    return seconds


def _number(value: object, name: str) -> float:
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    if name == "time" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"the time {text} is ambiguous; write {text.replace(',', '')} or {text.replace(',', '.')}")
    try:
        number = float(text.replace(",", "" if re.fullmatch(r"-?\d{1,3}(,\d{3})+\.\d+", text) else "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} must be a number, not {value!r}")
    return number


def _numbers(value: object, name: str, *counts: int) -> list[float]:
    items = value
    if isinstance(value, str):
        text = value.strip("[]() ")
        # Commas are decimal marks only where something else parts the numbers.
        items = re.split(r",?[\s;]+" if re.search(r"\d[\s;]+[-\d]|, ", text) and "." not in text else r"[\s,;]+", text)
    if not isinstance(items, list) or len(items) not in counts:
        raise InputError(f"{name} needs {' or '.join(map(str, counts))} numbers, not {value!r}")
    return [_number(item, name) for item in items]


def _boxes(value: object) -> tuple[Box, ...]:
    if isinstance(value, str) and "{" in value:  # A candidate pasted from the JSON output.
        try:
            value = json.loads(value)
        except ValueError:
            raise InputError(f"box is not valid JSON: {value!r}") from None
    if isinstance(value, list) and all(isinstance(item, list | dict) for item in value):
        return tuple(map(_box, value))
    return tuple(map(_box, value.split("|") if isinstance(value, str) else [value]))


def _box_from_columns(values: dict[str, object]) -> tuple[Box, ...]:
    if not any(key in values for key in _BOX_COLUMNS) or _is_point_in_columns(values):
        return ()
    if missing := [key for key in _BOX_COLUMNS[:6] if key not in values]:
        raise InputError(f"the box lacks {', '.join(missing)}")
    return (_box([_number(values.get(key, 0), key) for key in _BOX_COLUMNS]),)


def _box(value: object) -> Box:
    if isinstance(value, dict):
        parts = {_spelling(key).replace("centre", "center"): item for key, item in value.items()}
        if unknown := parts.keys() - {"center", "size", "yaw", "score", "label", "id"}:
            raise InputError(f"a box has center, size and yaw, not {min(unknown)}")
        centre, size = (_numbers(parts.get(key), f"the box's {key}", 3) for key in ("center", "size"))
        value = [*centre, *size, parts.get("yaw") or 0]
    numbers = _numbers(value, "box (centre, size, yaw)", 6, 7)
    if min(numbers[3:6]) <= 0:
        raise InputError(f"the box's size must be above zero, not {numbers[3:6]}")
    if numbers[6:] and abs(numbers[6]) > 2 * math.pi + 0.01:
        raise InputError(f"the box's yaw is in radians, so it cannot be {numbers[6]:g}")
    return Box.of(numbers[:3], numbers[3:6], sum(numbers[6:]))
