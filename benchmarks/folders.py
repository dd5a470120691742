"""The jobs that go through a whole folder, in Python and by command, at two sizes."""

import shutil
import tempfile
from pathlib import Path

import bovid_match as bm
from benchmarks.bench import process, seconds
from data_tools.render_herd import Plan


def run(bench):
    for animals in (15, 150):
        herd = bench.herd(f"folders-{animals}", Plan(animals, photos=3, height=200, seed=61))
        with tempfile.TemporaryDirectory() as scratch:
            bench.table(f"{animals} animals with three photos each", _rows(herd, Path(scratch)))


def _rows(herd, scratch):
    folder = shutil.copytree(herd / "gallery", scratch / "gallery")
    gallery = bm.Gallery.open(folder)
    gallery.index()
    jobs = {
        "embed": (
            lambda: bm.embed(sorted(folder.glob("*/*.jpg"))),
            ("embed", folder, "--output", scratch / "vectors.npz"),
        ),
        "evaluate": (lambda: bm.evaluate(herd), ("evaluate", herd)),
        "check": (gallery.check, ("gallery", "check", "--gallery", folder)),
        "calibrate": (gallery.calibrate, ("calibrate", "--gallery", folder)),
    }
    for name, (call, words) in jobs.items():
        in_python, (took, peak) = seconds(call), process(*words, statuses=(0, 1))
        yield {"Job": name, "Python, s": in_python, "Command, s": took, "Its peak, MB": peak}
