"""The time and memory of `similarity`, beside one query's."""

from benchmarks.bench import process
from data_tools.render_herd import Plan

SIDE = 200
_SIMILARITY = """import sys, pathlib, bovid_match as bm
photos = sorted(pathlib.Path(sys.argv[1]).glob("*/*.jpg"))[: 2 * int(sys.argv[2])]
bm.similarity(photos[::2], photos[1::2])"""


def run(bench):
    folder = bench.herd("matrices", Plan(SIDE, photos=2, height=200, seed=51)) / "gallery"
    query = "identify", *sorted(folder.glob("0001/*")), "--gallery", folder
    process(*query)
    jobs = {f"A query among {SIDE} animals": process(*query)}
    for side in (SIDE // 10, SIDE):
        jobs[f"{side} x {side}"] = process(folder, str(side), code=_SIMILARITY)
    rows = ({"Job": job, "Seconds": took, "Peak, MB": peak} for job, (took, peak) in jobs.items())
    bench.table("similarity", rows)
