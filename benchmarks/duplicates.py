"""Plant second enrolments, from every other animal's first query, and search for them."""

import bovid_match as bm
from benchmarks.bench import percent


def run(bench):
    rows = []
    for name, dataset in bench.sets.items():
        planted = {
            f"{a} again": dataset.queries[a][0]
            for a in list(dataset.gallery)[::2]
            if a in dataset.queries
        }
        pairs = bm.Gallery.open(
            bench.gallery(f"planted {name}", dataset.gallery | planted)
        ).duplicates()
        true = {p.animals[1]: p.verdict for p in pairs if p.animals[1] == f"{p.animals[0]} again"}
        false = [p.verdict for p in pairs if p.animals[1] != f"{p.animals[0]} again"]
        rows.append(
            {
                "Set": name,
                "IDs": len(dataset.gallery) + len(planted),
                "Planted": len(planted),
                "Listed, %": percent([animal in true for animal in planted]),
                "As match, %": percent([true.get(animal) == "match" for animal in planted]),
                "False matches": false.count("match"),
                "False reviews": false.count("review"),
            }
        )
    bench.table("Duplicates", rows)
