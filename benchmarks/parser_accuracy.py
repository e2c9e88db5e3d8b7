"""Measure how often the scene graph parser finds the target noun of ScanRefer and Nr3D sentences, and its speed.

    python benchmarks/parser_accuracy.py FOLDER [--half study] [--misses]

FOLDER holds ScanRefer*.json and nr3d*.csv files in their official formats. The word lists were written while reading
the even-numbered scenes (the study half), so the odd-numbered ones are measured. Scenes of the real-scan test set are
in neither half.

The parser "finds" the target if the last word of `nodes[0].head` is the last word of the dataset's class for the
target, apart from case and a plural ending. That fails a right parse of a sentence that says "couch" for the class
"sofa", so the figure is also given for the sentences that contain that word at all.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from vl3d_ros.language.scene_graph import parse

TEST_SET_SCENES = {0, 146, 470}


def read_sentences(folder: Path) -> Iterator[tuple[str, int, str, str]]:
    """Each sentence as (dataset, scene number, target class, text)."""
    for path in sorted(folder.glob("ScanRefer*.json")):
        for row in json.loads(path.read_text(encoding="utf-8")):
            yield "ScanRefer", int(row["scene_id"][5:9]), row["object_name"], row["description"]
    for path in sorted(folder.glob("nr3d*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield "Nr3D", int(row["scan_id"][5:9]), row["instance_type"], row["utterance"]


def singular_words(text: str) -> list[str]:
    words = re.findall(r"[a-z]+", text.lower().replace("'s", ""))
    return [re.sub(r"(?<=x)es$|(?<=[cs]h)es$|(?<!s)s$", "", word.replace("shelves", "shelf")) for word in words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=("measure", "study"), default="measure")
    parser.add_argument("--misses", action="store_true", help="print the misses among sentences that name the class")
    args = parser.parse_args()

    results: dict[str, list[tuple[bool, bool]]] = {"ScanRefer": [], "Nr3D": [], "both": []}
    seconds = []
    for dataset, scene, label, text in read_sentences(args.folder):
        if scene in TEST_SET_SCENES or scene % 2 != (args.half == "measure"):
            continue
        started = time.perf_counter()
        start, end = parse(text).nodes[0].head
        seconds.append(time.perf_counter() - started)
        noun = singular_words(label)[-1]
        found, named = singular_words(text[start:end])[-1:] == [noun], noun in singular_words(text)
        for name in (dataset, "both"):
            results[name].append((found, named))
        if args.misses and named and not found:
            print(f"{label} | {text[start:end]} | {text}")
    if not seconds:
        parser.error(f"{args.folder} holds no ScanRefer or Nr3D sentences of the {args.half} half")

    for name, rows in results.items():
        if rows:
            hits, naming = (sum(column) for column in zip(*rows, strict=True))
            print(
                f"{name:10} all sentences {hits}/{len(rows)} = {hits / len(rows):.3f}    "
                f"those that name the class {hits}/{naming} = {hits / max(naming, 1):.3f}"
            )
    print(f"median {statistics.median(seconds) * 1000:.3f} ms a sentence")


if __name__ == "__main__":
    main()
