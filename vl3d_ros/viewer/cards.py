"""The side panel's contents, as HTML. All text is escaped here, and none goes through viser's Markdown."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape

from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.summary import ObjectSummary
from vl3d_ros.progress import Work
from vl3d_ros.results import Answer, Grounding

STYLE = """<style>
.vl3d { padding: .2em .75em .5em; font-size: 14px; line-height: 1.4; overflow-wrap: anywhere; display: flow-root; }
.vl3d p, .vl3d ul { margin: 0 0 .35em; }
.vl3d ul { padding-left: 1.2em; }
.vl3d img { float: right; width: 36%; max-height: 9em; object-fit: contain; margin: 0 0 .4em .5em; border-radius: 4px; }
.vl3d progress { width: 100%; }
.vl3d .faint { color: #566070; }
.vl3d .yes, .vl3d .no { padding: .1em .5em; border-radius: 4px; color: #fff; background: #14753a; font-weight: 600; }
.vl3d .no { background: #9a5b00; }
.vl3d .note { clear: both; padding: .3em .5em; border-radius: 4px; background: #fff3d1; }
</style>"""
_MOST_NAMES, _MOST_LISTED = 3, 6
_YEAR_2001 = 1e9  # An earlier time is a simulator's or a sensor's own, and no date.


def message(text: str, notes: Iterable[str] = ()) -> str:
    return _card(_line(text, "faint"), *_notes(notes))


def problem(text: str) -> str:
    return _card(*_notes([text]))


def work(running: Sequence[Work]) -> str:
    parts = []
    for item in running:
        value = "" if item.share is None else f' value="{item.share:.2f}"'
        percent = "" if item.share is None else f": {item.share:.0%}"
        parts += [_line(item.description + percent), f"<progress{value}></progress>"]
    return _card(*parts) if parts else ""


def result(reply: Grounding | Answer, photograph: bytes | None, known_notes: Sequence[str], unit: str) -> str:
    """`known_notes` are on the page already."""
    status = reply.status.value
    badge = f'<span class="{"yes" if status in ("found", "answered") else "no"}">{status.replace("_", " ")}</span>'
    parts = [_image(photograph), f"<p>{badge} {escape(reply.text)}</p>"]
    if isinstance(reply, Answer):
        evidence = ", ".join(item.label for item in reply.evidence) or "none"
        parts += [f"<p><b>{escape(reply.answer)}</b></p>", _line(f"Evidence: {evidence}", "faint")]
    else:
        for rank, item in enumerate(reply.matches[:_MOST_LISTED], 1):
            parts.append(f"<p><b>{rank}. {escape(item.label)}</b> {item.score:.2f}</p>")
            parts.append(_line(_place(item.box, unit), "faint"))
        if reply.match_count > _MOST_LISTED:
            parts.append(_line(f"and {reply.match_count - _MOST_LISTED} more"))
        if not reply.matches:
            parts.append(_line("Nothing that was seen fits this.", "faint"))
    return _card(*parts, *_notes(note for note in reply.notes if note not in known_notes))


def record(item: ObjectSummary, photograph: bytes | None, unit: str) -> str:
    likeliest = sorted(item.names.items(), key=lambda pair: -pair[1])[:_MOST_NAMES]
    facts = {
        "Names": ", ".join(f"{name} {chance:.0%}" for name, chance in likeliest if chance >= 0.01),
        "Room": item.room,
        "Box": _place(item.candidate.box, unit),
        "Seen by": ", ".join(item.sources),
        "Last seen": None if item.last_seen is None else _time(item.last_seen),
    }
    heading = f"<p><b>{escape(item.candidate.label)}</b> {item.candidate.score:.2f}, id {item.candidate.id}</p>"
    rows = [f'<p><span class="faint">{name}:</span> {escape(value)}</p>' for name, value in facts.items() if value]
    return _card(_image(photograph), heading, *rows)


def _card(*parts: str) -> str:
    return f'<div class="vl3d" role="status">{"".join(parts)}</div>'


def _line(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def _notes(notes: Iterable[str]) -> list[str]:
    return [_line(note, "note") for note in notes]


def _image(jpeg: bytes | None) -> str:
    return f'<img alt="Its photograph" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">' if jpeg else ""


def _place(box: Box, unit: str) -> str:
    centre, size = ", ".join(f"{value:.2f}" for value in box.center), " x ".join(f"{value:.2f}" for value in box.size)
    return f"at ({centre}), {size} {unit}"


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}" if seconds > _YEAR_2001 else f"at {seconds:.1f} s"
