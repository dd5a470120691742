"""Accuracy in large galleries: all the labelled animals together, and synthetic look-alikes."""

from itertools import islice

import bovid_match as bm
from benchmarks.accuracy import percentages
from benchmarks.bench import percent, queries_of
from bovid_match.evaluation.protocol import Outcomes, Query, identify_all
from data_tools.render_herd import Plan

FAMILY, ASKED_EVERY = 4, 5  # so that each query has three look-alikes enrolled
SYNTHETIC_QUERIES = 150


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
        f"{n:04}": sorted((herd / f"gallery/{n:04}").iterdir())
        for n in range(1, size - len(photos) + 1)
    }
    asked = [
        (a, sorted(folder.iterdir())) for a in made if (folder := herd / "queries" / a).exists()
    ]
    return bench.gallery(str(size), photos | made), real, asked[:SYNTHETIC_QUERIES]


def run(bench):
    photos, queries = all_animals(bench)
    folder = bench.gallery("all", photos)
    asked = _asked(folder, queries)
    dated = Outcomes(
        *(
            [own for own in group if own.query.animal.startswith(bench.other_day)]
            for group in (asked.closed, asked.known, asked.strangers)
        )
    )
    bench.table(
        f"All {len(photos)} labelled animals in one gallery",
        [{"Queries": bench.other_day, **_rates(dated)}, {"Queries": "all", **_rates(asked)}],
    )

    # Only a query that the cascade misses can be gained, so all those are asked again.
    again, gallery = [own.query for own in asked.closed if own.rank > 1], bm.Gallery.open(folder)
    gained = sum(
        candidate.animal == query.animal
        for query in again
        for candidate in gallery.identify(*query.photos, exhaustive=True, top=1).candidates
    )
    bench.say(
        f"Of the {len(again)} queries in {len(queries)} that the cascade misses, "
        f"--exhaustive gets {gained}: it is at most {100 * gained / len(queries):.1f} points ahead."
    )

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
