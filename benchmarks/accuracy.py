"""Identification and verification rates, with each third of the animals a stranger in turn."""

from benchmarks.bench import percent, photos_of, queries_of
from bovid_match import Options, threads
from bovid_match.matcher.matcher import Matcher

FOLDS = 3
FALSE_CLAIMS = 5  # other animals, for each claimed one


def run(bench):
    rows = [{"Set": name, **identifying(dataset)} for name, dataset in bench.sets.items()]
    dataset = bench.sets[bench.other_day]
    rows.append({"Set": f"{bench.other_day}, one view", **identifying(dataset, views=1)})
    bench.table("Identifying", rows)
    bench.table(f"Verifying, on {bench.other_day}", verifying(dataset))


def first(result):
    return result.candidates[0].animal if result.candidates else None


def identifying(dataset, views=2, **options):
    matcher = Matcher(Options(**options))
    whole = matcher.enrol(photos_of(dataset))
    thirds = [
        whole.without([row for rows in whole.rows[fold::FOLDS] for row in rows])
        for fold in range(FOLDS)
    ]

    def ask(query):
        own = matcher.views(query[1][:views])
        return [
            (query[0], query[0] in g.animals, matcher.answer("", own, g)) for g in (whole, *thirds)
        ]

    asked = list(threads.each(ask, queries_of(dataset, strangers=True)))
    closed = [(truth, result) for (truth, enrolled, result), *_ in asked if enrolled]
    known = [(truth, result) for _, *rest in asked for truth, enrolled, result in rest if enrolled]
    strangers = [result for _, *rest in asked for _, enrolled, result in rest if not enrolled]
    scores = sorted(
        (result.candidates[0].score if result.candidates else 0 for result in strangers),
        reverse=True,
    )
    return {
        "Animals / queries": f"{len(whole.animals)} / {len(closed)}",
        "rank1": percent([first(result) == truth for truth, result in closed]),
        "dir": percent(
            [first(r) == t and r.candidates[0].score > scores[len(scores) // 100] for t, r in known]
        ),
        **verdicts(known, strangers),
    }


def verdicts(known, strangers):
    return {
        "found": percent([result.animal == truth for truth, result in known]),
        "misnamed": percent([result.animal not in (truth, None) for truth, result in known]),
        "turned away": percent([result.verdict == "unknown" for _, result in known]),
        "let in": percent([result.verdict == "match" for result in strangers]),
        "called unknown": percent([result.verdict == "unknown" for result in strangers]),
    }


def verifying(dataset):
    """With only the claimed animal enrolled, as for a single policy."""
    matcher, animals = Matcher(Options()), list(dataset.gallery)
    galleries = [
        matcher.enrol((animal, photo) for photo in dataset.gallery[animal]) for animal in animals
    ]

    def ask(query):
        views, own = matcher.views(query[1]), animals.index(query[0])
        claims = [
            (own - back) % len(animals) for back in range(min(FALSE_CLAIMS + 1, len(animals)))
        ]
        return [matcher.answer("", views, galleries[n], animals[n]).verdict for n in claims]

    asked = list(threads.each(ask, queries_of(dataset)))
    groups = {
        "True claims": [own[0] for own in asked],
        "False claims": [v for own in asked for v in own[1:]],
    }
    for name, given in groups.items():
        yield {"": name} | {
            v: percent([own == v for own in given]) for v in ("match", "review", "different")
        }
