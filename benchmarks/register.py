"""Accuracy in large galleries: all the labelled animals together, and synthetic look-alikes."""

from itertools import islice

import bovid_match as bm
from benchmarks.accuracy import percentages
from benchmarks.bench import percent, queries_of
from bovid_match.evaluation.protocol import Outcomes, Query, identify_all
from data_tools.render_herd import Plan

FAMILY, ASKED_EVERY = 4, 5  # so that each query has three look-alikes enrolled
SYNTHETIC_QUERIES = 150
WITH_THREE_PHOTOS = 1000  # synthetic animals; the others have one
TRAINING_PHOTOS = 5  # of each `train/` animal, as an enrolment would have


def all_animals(bench):
    """Each animal's photos and all the queries, with IDs that name their set."""
    photos = {
        f"{name} {a}": own
        for name, dataset in bench.sets.items()
        for a, own in dataset.gallery.items()
    }
    return photos, [
        (f"{name} {a}", views)
        for name, dataset in bench.sets.items()
        for a, views in queries_of(dataset)
    ]


def synthetic(bench):
    plan = Plan(bench.animals, photos=3, asked_every=ASKED_EVERY, family=FAMILY, height=200)
    return bench.herd(f"register-{bench.animals}", plan)


def sizes(bench):
    return [size for size in (100, 1000, 10_000) if size < bench.animals] + [bench.animals]


def gallery_of(bench, size):
    """Up to a third are the labelled animals, and the rest synthetic. Also the queries of each kind."""
    photos, queries = all_animals(bench)
    photos = dict(islice(photos.items(), 0, None, -(-3 * len(photos) // size)))
    real, herd = [query for query in queries if query[0] in photos], synthetic(bench)
    made = {
        f"{n:04}": sorted((herd / f"gallery/{n:04}").iterdir())[
            : 3 if n <= WITH_THREE_PHOTOS else 1
        ]
        for n in range(1, size - len(photos) + 1)
    }
    asked = [
        (a, sorted(folder.iterdir())) for a in made if (folder := herd / "queries" / a).exists()
    ]
    return bench.gallery(str(size), photos | made), real, asked[:SYNTHETIC_QUERIES]


def with_training_animals(bench):
    photos = all_animals(bench)[0]
    for name, folder in bench.folders.items():
        for own in sorted(folder.glob("train/*")):
            photos[f"{name} train {own.name}"] = sorted(own.iterdir())[:TRAINING_PHOTOS]
    return bench.gallery("with training", photos), len(photos)


def run(bench):
    among_real_animals(bench)
    among_synthetic_animals(bench)


def among_real_animals(bench):
    folder, count = with_training_animals(bench)
    asked = _asked(folder, all_animals(bench)[1])
    rows = []
    for name in [*bench.sets, ""]:
        groups = (asked.closed, asked.known, asked.strangers)
        own = ([o for o in group if o.query.animal.startswith(name)] for group in groups)
        rows.append({"Queries": name or "all", **_rates(Outcomes(*own))})
    bench.table(f"All {count} labelled animals in one gallery", rows)


def among_synthetic_animals(bench):
    rows = []
    for size in sizes(bench):
        folder, real, made = gallery_of(bench, size)
        rows.append(
            {"Animals": size, "Queries": f"{len(made)} synthetic", **_rates(_asked(folder, made))}
        )
    real = [query for query in real if query[0].startswith(bench.other_day)]
    bench.table(
        "Among synthetic look-alikes",
        [*rows, {"Animals": size, "Queries": bench.other_day, **_rates(_asked(folder, real))}],
    )


def _asked(folder, queries):
    gallery = bm.Gallery.open(folder)
    job = gallery._job(gallery._matcher({}))
    return job.use(
        lambda enrolled: identify_all(job.matcher, enrolled, [Query(*q) for q in queries])
    )


def _rates(outcomes):
    shortlisted = percent([own.shortlisted for own in outcomes.closed])
    return {"shortlisted": shortlisted, **percentages(outcomes.rates())}
