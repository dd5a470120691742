"""`group` on each set's pooled photos, and its time as their number grows."""

from collections import Counter
from math import comb

import bovid_match as bm
from benchmarks.bench import process
from data_tools.render_herd import Plan


def run(bench):
    bench.table("Pooled photos", ({"Set": name, **pairs(own)} for name, own in bench.sets.items()))
    rows = []
    for animals in (25, 250):
        herd = bench.herd(
            f"group-{animals}", Plan(animals, photos=2, family=2, height=200, seed=31)
        )
        seconds, peak = process("group", herd / "gallery", herd / "queries")
        rows.append({"Photos": 4 * animals, "Seconds": seconds, "Peak, MB": peak})
    bench.table("Synthetic photos", rows)


def pairs(dataset):
    """Of photos: the share in one group that are one animal, and the reverse."""
    animals = {str(photo): animal for animal, photo in dataset.gallery_photos}
    animals |= {str(photo): animal for animal, own in dataset.all_queries() for photo in own}
    groups = [
        Counter(animals[p] for p in set(own.photos)) for own in bm.group(animals) if own.group
    ]
    right = sum(comb(count, 2) for own in groups for count in own.values())
    return {
        "Photos": len(animals),
        "Groups": len(groups),
        "Mixed": sum(len(own) > 1 for own in groups),
        "Precision": 100 * right / max(sum(comb(own.total(), 2) for own in groups), 1),
        "Recall": 100 * right / sum(comb(n, 2) for n in Counter(animals.values()).values()),
    }
