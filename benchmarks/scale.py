"""Time and memory as the gallery grows: queries, indexing and duplicates."""

import shutil
import statistics
import time
from itertools import cycle

import bovid_match as bm
from benchmarks import peers
from benchmarks.bench import cold, process, seconds
from benchmarks.register import gallery_of, sizes
from benchmarks.tiling import pad
from bovid_match import threads
from data_tools.render_herd import Plan

QUERIES = 16
JOBS = ("identify", "verify", "a stranger")


def run(bench):
    rows = [_queries(bench, *own) for own in _galleries(bench)]
    bench.table("A two-view query, as times one pair of OpenCV's", rows)
    curves = {name: [(row["Animals"], float(row[name])) for row in rows] for name in JOBS}
    bench.plot("scale", "animals", "times one pair of OpenCV's", curves, xscale="log")
    bench.table("Indexing", _indexing(bench))
    bench.table(
        "Duplicates", (_duplicates(bench, size) for size in sizes(bench)[1:] or sizes(bench))
    )


def _galleries(bench):
    """The last has ten times the animals, which repeat the features of the synthetic ones."""
    for size in sizes(bench):
        folder, real, made = gallery_of(bench, size)
        yield size, folder, real[:: max(len(real) // QUERIES, 1)] + made[:4]
    if not (largest := folder.with_name(f"{10 * size}, tiled")).exists():
        shutil.copytree(folder, largest)
    pad(largest, sorted(largest.glob("[0-9]*/0.jpg"))[size // 4 :], 9 * size)
    yield 10 * size, largest, real[:: max(len(real) // QUERIES, 1)] + made[:4]


def _queries(bench, size, folder, queries):
    gallery, strangers = bm.Gallery.open(folder), _strangers(bench)
    photos = gallery.index().photos
    time.sleep(2)  # until new files have settled
    gallery.identify(*strangers[0])
    gallery.identify(*queries[0][1])
    # In turns, on the same photos, so that all meet the same moods of the machine.
    times = [
        [
            seconds(gallery.identify, *views),
            seconds(gallery.verify, animal, *views),
            seconds(gallery.identify, *stranger),
            seconds(peers.pair, views[0], views[-1]),
        ]
        for (animal, views), stranger in zip(queries, cycle(strangers))
    ]
    *ours, theirs = map(statistics.median, zip(*times, strict=True))
    del gallery
    command, peak = cold("identify", *queries[0][1], "--gallery", folder, rounds=5)
    return {
        "Animals": size,
        "Photos": photos,
        "OpenCV, ms": 1000 * theirs,
        **{name: f"{own / theirs:.2f}" for name, own in zip(JOBS, ours, strict=True)},
        "Cold command, s": f"{command:.2f}",
        "Its peak, MB": peak,
    }


def _indexing(bench):
    size = sizes(bench)[0]
    folder = gallery_of(bench, size)[0]
    photos, words = len(list(folder.glob("*/*.jpg"))), ("gallery", "index", "--gallery", folder)
    for cores in sorted({1, threads.count()}):
        shutil.rmtree(folder / ".bovid", ignore_errors=True)
        took, peak = process(*words, BOVID_THREADS=str(cores))
        yield {
            "Animals": size,
            "Threads": cores,
            "Photos a second": photos / (took - process(*words)[0]),
            "Peak, MB": peak,
            "KB a photo": (folder / ".bovid/index/features.sqlite").stat().st_size
            // photos
            // 1000,
        }


def _duplicates(bench, size):
    folder = gallery_of(bench, size)[0]
    (folder / ".bovid/index/searched.txt").unlink(missing_ok=True)
    gallery = bm.Gallery.open(folder)
    gallery.index()
    row = {"Animals": size, "Seconds": seconds(gallery.duplicates)}
    gallery.enroll("one more", _strangers(bench)[0], force=True)
    row["After one enrolment"] = seconds(gallery.duplicates)
    shutil.rmtree(folder / "one more")
    return row


def _strangers(bench):
    """Real animals that no gallery here holds, or else synthetic ones."""
    folders = [
        own for folder in bench.folders.values() for own in sorted(folder.glob("train/*"))[3::4][:6]
    ]
    folders = folders or sorted(bench.herd("strangers", Plan(8, seed=7)).glob("queries/*"))
    return [sorted(own.iterdir())[-2:] for own in folders]
