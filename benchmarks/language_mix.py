"""Measure the generated sentences and questions: their mix, their cost, and what the wording alone gives away.

    python benchmarks/language_mix.py [--rooms 300] [--first-seed 0] [--shapes PATH...] [--write-prevalence]

Existence questions are balanced with a table of how many generated rooms hold each noun. After a change to the room
generator, `--write-prevalence` renews that table.
"""

from __future__ import annotations

import argparse
import random
import statistics
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from vl3d_ros import files
from vl3d_ros.language.scene_graph import parse
from vl3d_training.language import prevalence, vocabulary
from vl3d_training.language.ask_inventory import noun_to_check
from vl3d_training.language.layout import Layout, layout_of
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Room
from vl3d_training.synth.rooms import generate_room
from vl3d_training.synth.writing import open_library

PER_CALL = 24


def without_points(room: Room) -> Room:
    return replace(room, cloud=room.cloud.select(slice(1)), instances=room.instances[:1])


def write_prevalence(layouts: list[Layout]) -> None:
    nouns = sorted({*vocabulary.WORDS, *(kind for layout in layouts for kind in layout.by_kind)})
    shares = {noun: sum(noun in layout.members for layout in layouts) / len(layouts) for noun in nouns}
    rows = "".join(f'    "{noun}": {share:.3f},\n' for noun, share in shares.items() if share)
    files.write_text(Path(prevalence.__file__), f'"""{prevalence.__doc__}"""\n\nPREVALENCE = {{\n{rows}}}\n')


def report_mix(rooms: list[Room]) -> None:
    for generate in (generate_references, generate_questions):
        items, seconds = [], []
        for seed, room in enumerate(rooms):
            started = time.process_time()
            items += generate(replace(room), random.Random(seed), PER_CALL)  # A copy, so that no layout is cached.
            seconds.append(time.process_time() - started)
        cuts = statistics.quantiles(seconds, n=100)
        print(f"{generate.__name__}: {PER_CALL} in {cuts[49] * 1000:.1f} ms (median), {cuts[98] * 1000:.1f} ms (99%)")
        tags = Counter(tag for item in items for tag in item.tags)
        print("  " + ", ".join(f"{tag} {count / len(items):.1%}" for tag, count in tags.most_common()))


def report_balance(layouts: list[Layout]) -> None:
    """The score on existence questions of the best answer for each noun, learnt on half of the rooms."""
    rng = random.Random(0)
    learnt, tested = (
        Counter(
            (noun, noun in layout.members)
            for layout in half
            for _ in range(100)
            if (noun := noun_to_check(Speaker(layout, rng)))
        )
        for half in (layouts[::2], layouts[1::2])
    )
    right = sum(count for (noun, yes), count in tested.items() if yes == (learnt[noun, True] > learnt[noun, False]))
    yes = sum(count for (_, answer), count in tested.items() if answer)
    print(f"existence: {yes / tested.total():.1%} yes; the noun alone answers {right / tested.total():.1%}")


def report_parser(rooms: list[Room]) -> None:
    """How often the parser's target is a word for the true target, in sentences that name one."""
    hits = []
    for seed, room in enumerate(rooms):
        for reference in generate_references(room, random.Random(seed), PER_CALL):
            if reference.targets and {"no_name", "follow_up", "plural"}.isdisjoint(reference.tags):
                head = reference.text[slice(*parse(reference.text).nodes[0].head)].lower()
                words = layout_of(room).words[reference.targets[0]]
                hits.append(any(word.split()[-1] in head for word in words))
    print(f"the parser finds the target in {sum(hits)}/{len(hits)} = {sum(hits) / len(hits):.1%}, typos included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rooms", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--write-prevalence", action="store_true")
    parser.add_argument("--shapes", nargs="*", default=[], help="saved libraries or mesh folders, as in a recipe")
    args = parser.parse_args()
    library, seeds = open_library(tuple(args.shapes)), range(args.first_seed, args.first_seed + args.rooms)
    rooms = [without_points(generate_room(seed, library=library)) for seed in seeds]
    layouts = [layout_of(room) for room in rooms]
    if args.write_prevalence:
        write_prevalence(layouts)
        return
    report_mix(rooms)
    report_balance(layouts)
    report_parser(rooms)


if __name__ == "__main__":
    main()
