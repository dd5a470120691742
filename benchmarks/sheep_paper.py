"""Pair accuracy, which is the sheep paper's measure. Pairs of the other-day set span days."""

import bovid_match as bm


def run(bench):
    rows = []
    for name in dict.fromkeys(
        ["sheep-faces" if "sheep-faces" in bench.folders else bench.other_day, bench.other_day]
    ):
        for method in ("hybrid", "embedding"):
            found = bm.evaluate(
                bench.folders[name], pairs_across=name == bench.other_day, method=method
            )
            accuracy, rank1 = (
                100 * found.pairs["accuracy"].value,
                100 * found.identification["rank1"].value,
            )
            rows.append(
                {
                    "Set": name,
                    "Method": method,
                    "Pairs": found.counts["pairs"],
                    "Pair accuracy": accuracy,
                    "rank1": rank1,
                }
            )
    bench.table("Pair accuracy", rows)
