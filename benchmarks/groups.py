"""`group` on each set's pooled photos, and its time as their number grows."""

from collections import Counter, defaultdict
from math import comb

import numpy as np

import bovid_match as bm
from benchmarks.bench import process
from bovid_match.photos import boxes
from data_tools.render_herd import Plan


def run(bench):
    bench.table("Pooled photos", ({"Set": name, **pairs(own)} for name, own in bench.sets.items()))
    rows = []
    for animals in (15, 150):
        herd = bench.herd(
            f"group-{animals}", Plan(animals, photos=2, family=2, height=200, seed=31)
        )
        seconds, peak = process("group", herd / "gallery", herd / "queries")
        rows.append({"Photos": 4 * animals, "Seconds": seconds, "Peak, MB": peak})
    bench.table("Synthetic photos", rows)


def pairs(dataset):
    """Of photos: the share in one group that are one animal, and the reverse. The largest head counts."""
    animals = {str(photo): animal for animal, photo in dataset.gallery_photos}
    animals |= {str(photo): animal for animal, own in dataset.all_queries() for photo in own}
    heads = [
        (box, p, own.group)
        for own in bm.group(animals)
        for p, box in zip(own.photos, own.boxes, strict=True)
        if box
    ]
    heads.sort(key=lambda own: boxes.area(np.array(own[0])))
    largest, counts = {photo: group for _, photo, group in heads}, defaultdict(Counter)
    for photo, group in largest.items():
        counts[group][animals[photo]] += 1
    groups = [own for group, own in counts.items() if group]
    right = sum(comb(count, 2) for own in groups for count in own.values())
    return {
        "Photos": len(animals),
        "Groups": len(groups),
        "Mixed": sum(len(own) > 1 for own in groups),
        "Precision": 100 * right / max(sum(comb(own.total(), 2) for own in groups), 1),
        "Recall": 100 * right / sum(comb(n, 2) for n in Counter(animals.values()).values()),
    }
