"""Every command, Python call and HTTP route, on small and large photos and galleries."""

import shutil
import tempfile
import time
from pathlib import Path

import httpx2
import numpy as np

import bovid_match as bm
from benchmarks.bench import cold, median_ms, peak_of, process
from benchmarks.register import gallery_of, sizes
from benchmarks.serving import serving
from bovid_match.photos.decode import encoded, resize
from data_tools.synthetic import breed, photograph
from data_tools.synthetic.yard import pasted, write_clip, yard

SIZES = {
    "160 x 120": (160, 120),
    "640 x 480": (640, 480),
    "12 megapixels": (4000, 3000),
    "48 megapixels": (8000, 6000),
}
_SEED = 7_654_321  # an animal that nothing was fitted to


def run(bench):
    with tempfile.TemporaryDirectory() as name:
        scratch, small = Path(name), gallery_of(bench, sizes(bench)[0])[0]
        scenes = _scenes()
        photos = {title: _saved(scenes[:2], size, scratch / title) for title, size in SIZES.items()}
        usual = photos["640 x 480"]
        tiny = scratch / "tiny"
        bm.Gallery.open(tiny, create=True).enroll("own", scenes[2:])
        for animal in sorted(small.glob("0*"))[:9]:
            shutil.copytree(animal, tiny / animal.name)
        bm.Gallery.open(tiny).index()
        bench.table("Starting up", _starting(tiny, usual, scratch))
        bench.table(
            "identify among 10 animals, by the size of the two photos", _by_photo(tiny, photos)
        )
        bench.table("identify, by the length of a 720p clip", _by_clip(tiny, scenes, scratch))
        for size in dict.fromkeys([sizes(bench)[0], bench.animals]):
            bench.table(
                f"Each operation among {size} animals",
                _operations(gallery_of(bench, size)[0], usual),
            )


def _scenes():
    rng, animal = np.random.default_rng(_SEED), breed(_SEED, detail=640)
    faces = [photograph(animal, rng, (384, 640), 0.4).pixels for _ in range(4)]
    return [pasted(yard(rng, (1280, 960)), face, (420, 160, 804, 800)) for face in faces]


def _saved(scenes, size, folder):
    """With a sensor's noise, so that the files are as heavy as a phone's."""
    folder.mkdir()
    for number, scene in enumerate(scenes):
        noise = np.random.default_rng(number).integers(0, 12, (*size[::-1], 1), np.uint8)
        (folder / f"{number}.jpg").write_bytes(
            encoded(np.minimum(resize(scene, size), 243) + noise, quality=92)
        )
    return sorted(folder.iterdir())


def _files(paths):
    return [("photos", (path.name, path.read_bytes())) for path in paths]


def _starting(gallery, photos, scratch):
    identify = ("identify", *photos, "--gallery", gallery)
    process(*identify)
    for name, words, peer in (
        ("identify", identify, "import cv2, onnxruntime, numba, numpy"),
        ("--help", ["--help"], "import click"),
    ):
        turns = [(process(*words)[0], process(code=peer)[0]) for _ in range(9)]
        ours, theirs = np.median(turns, axis=0)
        yield {
            "Command": name,
            "ms": 1000 * ours,
            "Peer": f"`{peer}`",
            "Its ms": 1000 * theirs,
            "Ratio": f"{ours / theirs:.2f}",
        }
    yield {
        "Command": "identify, compiling",
        "ms": 1000 * process(*identify, NUMBA_CACHE_DIR=str(scratch / "cache"))[0],
    }


def _by_photo(folder, photos):
    gallery = bm.Gallery.open(folder)
    with (
        serving(folder) as (address, _),
        httpx2.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        for title, own in photos.items():
            command, peak = cold("identify", *own, "--gallery", folder)
            yield {
                "Photos": title,
                "MB each": own[0].stat().st_size / 1e6,
                "Python, ms": median_ms(lambda own=own: gallery.identify(*own), 9),
                "HTTP, ms": median_ms(
                    lambda own=own: client.post(
                        "/api/identify", files=_files(own)
                    ).raise_for_status(),
                    9,
                ),
                "Command, ms": 1000 * command,
                "Its peak, MB": peak,
            }


def _by_clip(folder, scenes, scratch):
    for length in (5, 50):
        frames = (np.roll(scenes[n // 40 % 4], n % 40, axis=1) for n in range(30 * length))
        clip = write_clip(scratch / "clip.mp4", frames, (960, 720), 30)
        took, peak = process("identify", clip, "--gallery", folder)
        yield {"Seconds of clip": length, "Command, s": took, "Its peak, MB": peak}


def _operations(folder, photos):
    """Each round enrols, renames and removes one animal, so it leaves the gallery as it was."""
    gallery, herd = bm.Gallery.open(folder), ("--gallery", folder)
    gallery.index()
    with (
        serving(folder) as (address, server),
        httpx2.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):

        def post(route, **request):
            return client.post(f"/api/{route}", **request).raise_for_status()

        def report(result):
            result.report(photos[0].with_suffix(".html"))

        operations = {
            "enroll": (
                lambda: gallery.enroll("new", photos),
                lambda: post("enroll", files=_files(photos), data={"animal": "new"}),
                ("enroll", "new", *photos),
            ),
            "identify, just after": (
                lambda: gallery.identify(*photos),
                lambda: post("identify", files=_files(photos)),
                ("identify", *photos),
            ),
            "verify": (
                lambda: gallery.verify("new", *photos),
                lambda: post("verify", files=_files(photos), data={"animal": "new"}),
                ("verify", *photos, "--animal", "new"),
            ),
            "identify with a report": (
                lambda: report(gallery.identify(*photos)),
                lambda: client.get(
                    post("identify", files=_files(photos)).headers["location"]
                ).raise_for_status(),
                ("identify", *photos, "--report", photos[0].with_suffix(".html")),
            ),
            "list": (
                gallery.list,
                lambda: client.get("/api/animals").raise_for_status(),
                ("gallery", "list"),
            ),
            "rename": (
                lambda: gallery.rename("new", "old"),
                lambda: post("rename", json={"animal": "new", "new": "old"}),
                ("gallery", "rename", "new", "old"),
            ),
            "remove": (
                lambda: gallery.remove("old"),
                lambda: post("remove", json={"animal": "old"}),
                ("gallery", "remove", "old"),
            ),
            "index, with nothing new": (gallery.index, None, ("gallery", "index")),
        }
        rows = {name: {"Operation": name} for name in operations}
        for way, column in enumerate(("Python, ms", "HTTP, ms")):
            times = {name: [] for name, own in operations.items() if own[way]}
            for name in list(times) * 3:
                start = time.perf_counter()
                operations[name][way]()
                times[name].append(1000 * (time.perf_counter() - start))
            for name, own in times.items():
                rows[name][column] = float(np.median(own))
        for name, (*_, words) in operations.items():
            took, peak = process(*words, *herd)
            rows[name] |= {"Command, ms": 1000 * took, "Its peak, MB": peak}
        peak = peak_of(Path(f"/proc/{server.pid}/status").read_text())
    return [*rows.values(), {"Operation": "the server", "Its peak, MB": peak}]
