"""Kill each kind of write at random moments: python -m benchmarks.kills [COUNT]

It fails unless every photo that is not erased survives, the change is whole or absent, and the
gallery then answers as a newly indexed copy does. It forks, so it needs a process of its own.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import bovid_match as bm
from data_tools.render_herd import Plan, render_herd


def kill_after(seconds, work):
    """How long the work took, if it was left to finish."""
    start = time.perf_counter()
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL), "the work itself failed"
    return None if status else time.perf_counter() - start


def photos(folder):
    return Counter(
        path.read_bytes() for path in folder.rglob("*.jpg") if "staging" not in path.parts
    )


def run(bench):
    bench.say(subprocess.check_output([sys.executable, "-m", __name__], text=True).strip())


def main(count=100):
    os.environ["BOVID_THREADS"] = "1"
    rng, cut_short = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        render_herd(scratch, Plan(animals=4, photos=2, strangers=1, change=0.4))
        start, victim = scratch / "gallery", scratch / "victim"
        views = [sorted(own.iterdir()) for own in sorted((scratch / "queries").iterdir())]

        def state(folder):
            gallery = bm.Gallery.open(folder)
            return gallery.list(), [gallery.identify(views[n][0]) for n in (1, 4)]

        def attempt(change, seconds):
            shutil.rmtree(victim, ignore_errors=True)
            shutil.copytree(start, victim)
            return kill_after(seconds, lambda: change(bm.Gallery.open(victim)))

        def clean_state():
            shutil.rmtree(victim / ".bovid/index")
            return state(victim)

        changes = [
            lambda gallery: gallery.enroll("0005", views[4], attributes={"owner": "Bob"}),
            lambda gallery: gallery.index(rebuild=True),
            lambda gallery: gallery.rename("0002", "0001", merge=True),
            lambda gallery: gallery.remove("0002"),
            lambda gallery: gallery.enroll("0002", views[1], force=True),
            lambda gallery: gallery.set("0002", owner="Cy"),
            lambda gallery: gallery.verify("0002", *views[1], log=True),
            lambda gallery: gallery.empty_trash(),
            lambda gallery: gallery.erase("0002"),
        ]
        bm.Gallery.open(start).set("0002", owner="Ann")
        bm.Gallery.open(start).remove("0002", ["2.jpg"])
        before = state(start)
        outcomes = [(attempt(change, None), photos(victim), clean_state()) for change in changes]
        while cut_short < count:
            number = cut_short % len(changes)
            change, (seconds, kept, after) = changes[number], outcomes[number]
            cut_short += attempt(change, rng.uniform(0, seconds)) is None
            found = state(victim)
            assert found in (before, after)
            assert photos(victim) >= photos(start) & kept
            assert not (victim / ".bovid/erased").exists()
            if found == before:
                change(bm.Gallery.open(victim))
            assert bm.Gallery.open(victim).list() == after[0]
    print(f"{count} kills lost no photo, and each gallery then answered as a clean one")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
