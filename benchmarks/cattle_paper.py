"""The cattle paper's Tables 2, 3 and 4 and its Figure 6, beside its own figures.

Its photos are not public. A single-day gallery stands for its cow-data, an other-day one for its
beef-data, and a mixed one for its mix-data. All are small, as each pair is matched in full.
"""

from functools import partial
from itertools import islice

import numpy as np

import bovid_match as bm
from benchmarks.bench import median_ms, percent, queries_of
from bovid_match import Options, threads
from bovid_match.evaluation.dataset import Dataset
from bovid_match.evaluation.measures import classification
from bovid_match.evaluation.protocol import identify
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import load

ANIMALS = 22
# Accuracy on its three sets, milliseconds, and precision, recall and F-measure on the mixed one.
PAPER = {
    "sift": (36.98, 30.80, 28.58, 140.32, 28.68, 29.01, 28.84),
    "surf": (45.16, 37.82, 30.65, 58.01, 30.52, 30.76, 30.64),
    "orb": (31.39, 27.51, 23.36, 28.15, 23.39, 24.52, 23.94),
    "paper": (85.56, 82.58, 80.73, 78.83, 80.76, 80.83, 80.79),
}
# Views, GMS and RANSAC, with the accuracy in its Table 4.
ABLATIONS = {
    (2, False, False): (39.68, 30.76, 28.57),
    (2, True, False): (79.36, 77.20, 73.26),
    (2, False, True): (42.57, 35.36, 31.62),
    (1, True, True): (60.73, 58.62, 54.39),
    (2, True, True): PAPER["paper"][:3],
}
KEYPOINTS = (5000, 7500, 10_000, 12_500, 15_000)


def run(bench):
    galleries = _galleries(bench)
    bench.say(
        "; ".join(
            f"{n}: {len(d.gallery)} animals, {len(d.gallery_photos)} photos, {len(queries_of(d))} queries"
            for n, d in galleries.items()
        )
        + ". The paper's figures are in brackets."
    )
    bench.table(
        "Tables 2 and 3",
        (_method(name, galleries) for name in (*PAPER, "gms", "embedding", "dense", "hybrid")),
    )
    rows = (
        {"Views": views, "GMS": "on" if gms else "off", "RANSAC": "on" if fit else "off"}
        | {
            name: _beside(_accuracy(dataset, views, gms=gms, ransac=fit), own)
            for (name, dataset), own in zip(galleries.items(), theirs, strict=True)
        }
        for (views, gms, fit), theirs in ABLATIONS.items()
    )
    bench.table("Table 4", rows)
    curves = {
        name: [(count, _accuracy(galleries[name], 2, keypoints=count)) for count in KEYPOINTS]
        for name in ("other day", "mixed")
    }
    bench.table(
        "Figure 6",
        (
            {"Gallery": name} | {f"{n:,}": value for n, value in curve}
            for name, curve in curves.items()
        ),
    )
    bench.plot("keypoints", "ORB keypoints", "accuracy, %", curves, ylim=(0, 100))


def _galleries(bench):
    def part(name, animals, photos, queries):
        dataset = bench.sets[name]
        chosen = list(
            islice(
                (a for a in dataset.gallery if any(len(q) > 1 for q in dataset.queries.get(a, ()))),
                animals,
            )
        )
        asked = {a: [q[:2] for q in dataset.queries[a] if len(q) > 1][:queries] for a in chosen}
        return Dataset(
            {name + a: dataset.gallery[a][:photos] for a in chosen},
            {name + a: asked[a] for a in chosen},
        )

    single = next(
        (n for n in ("cattle-video-faces", "synthetic-single-day") if n in bench.sets),
        bench.other_day,
    )
    breeds = [n for n in bench.sets if n in (single, bench.other_day, "chute-faces")]
    parts = [part(name, 10, 1, 1) for name in breeds]
    mixed = Dataset(
        *(
            {a: own for p in parts for a, own in getattr(p, side).items()}
            for side in ("gallery", "queries")
        )
    )
    return {
        "single day": part(single, ANIMALS, 1, 1),
        "other day": part(bench.other_day, ANIMALS, 2, 2),
        "mixed": mixed,
    }


def _method(name, galleries):
    """The paper's own methods see whole photos, as there."""
    matcher = Matcher(
        Options(preset=name) if name == "paper" else Options(name, crop=name not in PAPER)
    )
    row, theirs = (
        {"Method": "--preset paper" if name == "paper" else name},
        iter(PAPER.get(name, [None] * 7)),
    )
    for title, dataset in galleries.items():
        enrolled, queries = matcher.enrol(dataset.gallery_photos), queries_of(dataset)

        firsts = [own.first for own in threads.each(partial(identify, matcher, enrolled), queries)]
        called, truth = (
            np.array([[*enrolled.animals, None].index(animal) for animal in animals])
            for animals in (firsts, [query.animal for query in queries])
        )
        row[title] = _beside(percent(called == truth), next(theirs))
    a, b = (load(path) for path in queries[0][1])
    row["ms a pair"] = _beside(
        median_ms(lambda: matcher.method.compare(matcher.views([a]), matcher.enrol([("", b)]))),
        next(theirs),
    )
    found = classification(truth, called)
    return row | {
        name: _beside(100 * found[name], next(theirs)) for name in ("precision", "recall", "f1")
    }


def _accuracy(dataset, views, **options):
    """An animal's score is the sum, over the views, of the count with its best photo."""
    owners, photos = zip(*dataset.gallery_photos, strict=True)
    animals, queries = np.array(list(dataset.gallery)), queries_of(dataset)
    asked = [photo for query in queries for photo in query.photos[:views]]
    counts = bm.similarity(asked, photos, preset="paper", **options).reshape(
        len(queries), views, -1
    )
    totals = np.array([counts[..., np.equal(owners, a)].max(axis=2).sum(axis=1) for a in animals])
    return percent(animals[totals.argmax(axis=0)] == [query.animal for query in queries])


def _beside(ours, theirs):
    return f"{ours:.1f}" + (f" ({theirs:.1f})" if theirs else "")
