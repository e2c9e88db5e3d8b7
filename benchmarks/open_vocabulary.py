"""How often SigLIP picks the right true box for a name in generated rooms, and what that costs.

python benchmarks/open_vocabulary.py
"""

import resource
import time
from itertools import count, islice

import numpy as np
from scipy.stats import mannwhitneyu

from vl3d_ros.models.device import pick_device
from vl3d_ros.models.open_vocabulary import Namer
from vl3d_training.kinds import UNKNOWN
from vl3d_training.synth.rooms import generate_room

KINDS = ("bedroom", "living room", "kitchen", "office", "bathroom", "storage room")


def main() -> None:
    namer = Namer(pick_device("auto"))
    namer.load()
    generated = (generate_room(seed, KINDS[seed % len(KINDS)]) for seed in count(20_000))
    rooms = list(islice((room for room in generated if room.cloud.rgb is not None), len(KINDS)))
    nouns = sorted({thing.name for room in rooms for thing in room.objects} - {UNKNOWN})
    hits, chances, present, absent, seconds = [], [], [], [], 0.0
    for room in rooms:
        names, start = [thing.name for thing in room.objects], time.process_time()
        looks = namer.look(room.cloud, [thing.box for thing in room.objects], [(room.name, t) for t in room.objects])
        seconds += time.process_time() - start
        for noun in nouns:
            shares = namer.probabilities(looks, noun)
            (present if noun in names else absent).append(shares.max())
            if noun in names:
                hits.append(names[shares.argmax()] == noun)
                chances.append(names.count(noun) / len(names))
    print(f"right box: {sum(hits)} of {len(hits)} names (chance {np.mean(chances):.0%})")
    print(f"present against absent: AUROC {mannwhitneyu(present, absent)[0] / len(present) / len(absent):.2f}")
    for label, values in (("present", present), ("absent", absent)):
        print(f"quartiles of the best box's probability, {label}:", np.percentile(values, (25, 50, 75)).round(3))
    print(f"{seconds / sum(len(room.objects) for room in rooms):.2f} CPU-seconds an object")
    print(f"peak RAM {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


if __name__ == "__main__":
    main()
