"""Identification and verification rates, by the protocol of `evaluate`."""

from bovid_match import Options
from bovid_match.evaluation.protocol import identify_all, verify_all
from bovid_match.matcher.matcher import Matcher


def run(bench):
    rows = [{"Set": name, **identifying(dataset)} for name, dataset in bench.sets.items()]
    dataset = bench.sets[bench.other_day]
    rows.append({"Set": f"{bench.other_day}, one view", **identifying(dataset, views=1)})
    bench.table("Identifying", rows)
    bench.table(f"Verifying, on {bench.other_day}", [verifying(dataset)])


def identifying(dataset, views=2, **options):
    matcher = Matcher(Options(**options))
    enrolled = matcher.enrol(dataset.gallery_photos)
    return percentages(identify_all(matcher, enrolled, dataset.all_queries(views)).rates())


def verifying(dataset):
    matcher = Matcher(Options())
    enrolled = matcher.enrol(dataset.gallery_photos)
    return percentages(verify_all(matcher, enrolled, dataset.all_queries()))


def percentages(estimates):
    return {name: 100 * estimate.value for name, estimate in estimates.items()}
