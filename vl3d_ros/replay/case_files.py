"""The rows of a YAML, JSON Lines, JSON or CSV file of cases, each with the number of its line."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from vl3d_ros.errors import InputError

Row = tuple[int, object]


def read_rows(path: Path, is_text_column: Callable[[str], bool]) -> list[Row]:
    """A row is a list of (key, value) pairs, or a bare sentence."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror) from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)") from None
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return list(_table_rows(text, is_text_column))
    if suffix in (".jsonl", ".ndjson", ".json") and not text.lstrip().startswith("[") and not _is_wrapped(text):
        return list(_json_rows(text))
    if suffix in (".yaml", ".yml", ".json", ".jsonl"):
        return list(_yaml_rows(text if suffix.startswith(".y") else text.replace("\t", " ")))
    raise InputError("the name must end in .yaml, .jsonl, .json or .csv")


def _is_wrapped(text: str) -> bool:
    return re.match(r'\s*\{\s*"cases"', text) is not None


def _json_rows(text: str) -> Iterator[Row]:
    """Objects one after another, on one line each or on several."""
    decoder, between = json.JSONDecoder(), re.compile(r"(?:[\s,]|(?:#|//).*)*")
    position, line = 0, 1
    while (start := between.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {line} is not valid JSON: {getattr(error, 'msg', 'it is too large')}") from None
        yield line, list(value.items()) if isinstance(value, dict) else value if isinstance(value, str) else None
        line += text.count("\n", start, position)


def _yaml_rows(text: str) -> Iterator[Row]:
    """Every scalar stays text: YAML would make `no` a boolean, `010` eight and `1:30` ninety."""
    try:
        for document in yaml.compose_all(text, yaml.SafeLoader):
            if isinstance(document, yaml.MappingNode):
                document = next((value for key, value in document.value if str(key.value).lower() == "cases"), document)
            if isinstance(document, yaml.ScalarNode) and not document.value:
                continue
            for node in document.value if isinstance(document, yaml.SequenceNode) else [document]:
                value = _plain(node)
                if isinstance(node, yaml.MappingNode):  # Pairs, so that a repeated key is noticed.
                    value = [(str(key.value), _plain(item)) for key, item in node.value]
                if value is not None:
                    yield node.start_mark.line + 1, None if isinstance(node, yaml.SequenceNode) else value
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}" if mark else "it"
        raise InputError(f"{where} is not valid YAML: {getattr(error, 'problem', error)}") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None


def _plain(node: yaml.Node, depth: int = 0) -> object:
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if depth > 4:  # Aliases can form a cycle.
        raise InputError(f"line {node.start_mark.line + 1} is nested too deeply")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth + 1) for item in node.value]
    return {str(key.value): _plain(item, depth + 1) for key, item in node.value}


def _table_rows(text: str, is_text_column: Callable[[str], bool]) -> Iterator[Row]:
    """The header is the first line with a column for the sentence; titles may stand above it."""
    lines = io.StringIO(text)
    for above, header in enumerate(lines, 1):  # noqa: B007
        delimiter = max(",;\t|", key=header.count)
        names = next(csv.reader([header], delimiter=delimiter, skipinitialspace=True), [])
        if any(map(is_text_column, names)):
            break
    else:
        raise InputError("no line is a header with a column named text")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"line {line} has more cells than the header; put quotes around text with {delimiter!r}"
                )
            if any(map(str.strip, cells)) and cells != names and not cells[0].startswith("#"):
                yield line, list(zip(names, cells, strict=False))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a stray or unclosed quote ({error})") from None
