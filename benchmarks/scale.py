"""Time and memory as the gallery grows: queries, indexing and duplicates."""

import shutil
import statistics
import time

import bovid_match as bm
from benchmarks import peers
from benchmarks.bench import cold, median_ms, process, seconds
from benchmarks.register import gallery_of, sizes
from bovid_match import threads

QUERIES = 16


def run(bench):
    rows, curves = [], {"warm query": [], "cold command": [], "OpenCV, one pair": []}
    for size in sizes(bench):
        folder, real, made = gallery_of(bench, size)
        gallery = bm.Gallery.open(folder)
        photos = gallery.index().photos
        time.sleep(2)  # until new files have settled
        queries = [views for _, views in real[:: max(len(real) // QUERIES, 1)] + made[:4]]
        gallery.identify(*queries[0])
        # In turns, on the same photos, so that both meet the same moods of the machine.
        pairs = [
            (seconds(gallery.identify, *own), seconds(peers.pair, own[0], own[-1]))
            for own in queries
        ]
        ours, theirs = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
        command, peak = cold("identify", *queries[0], "--gallery", folder)
        rows.append(
            {
                "Animals": size,
                "Photos": photos,
                "Warm, ms": ours,
                "OpenCV on one pair, ms": theirs,
                "Ratio": f"{ours / theirs:.2f}",
                "Cold command, s": command,
                "Its peak, MB": peak,
            }
        )
        for curve, value in zip(curves.values(), (ours, 1000 * command, theirs), strict=True):
            curve.append((size, value))
    bench.table("A two-view query", rows)
    bench.plot("scale", "animals", "ms", curves, xscale="log", yscale="log")
    bench.table("Indexing and duplicates", _long_jobs(bench))


def _long_jobs(bench):
    small, *larger = sizes(bench)
    for size, cores in [
        (small, 1),
        (small, threads.count()),
        *((n, threads.count()) for n in larger[:1]),
    ]:
        folder = gallery_of(bench, size)[0]
        shutil.rmtree(folder / ".bovid", ignore_errors=True)
        took, peak = process("gallery", "index", "--gallery", folder, BOVID_THREADS=str(cores))
        start = (
            median_ms(lambda folder=folder: process("gallery", "index", "--gallery", folder), 1)
            / 1000
        )
        photos = len(list(folder.glob("*/*.jpg")))
        row = {
            "Animals": size,
            "Threads": cores,
            "Photos a second": photos / (took - start),
            "Peak, MB": peak,
        }
        row["KB a photo"] = (
            (folder / ".bovid/index/features.sqlite").stat().st_size // photos // 1000
        )
        yield row | (
            {"Duplicates, s": seconds(bm.Gallery.open(folder).duplicates)} if cores > 1 else {}
        )
