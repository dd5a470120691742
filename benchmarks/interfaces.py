"""`identify` through Python, HTTP and the command: its start, and small and large photos and clips."""

import shutil
import tempfile
from pathlib import Path

import httpx2
import numpy as np

import bovid_match as bm
from benchmarks.bench import cold, median_ms, process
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
        scenes = scenes_of_one_animal()
        photos = {title: saved(scenes[:2], size, scratch / title) for title, size in SIZES.items()}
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


def scenes_of_one_animal():
    rng, animal = np.random.default_rng(_SEED), breed(_SEED, detail=640)
    faces = [photograph(animal, rng, (384, 640), 0.4).pixels for _ in range(4)]
    return [pasted(yard(rng, (1280, 960)), face, (420, 160, 804, 800)) for face in faces]


def saved(scenes, size, folder):
    """With a sensor's noise, so that the files are as heavy as a phone's."""
    folder.mkdir()
    for number, scene in enumerate(scenes):
        noise = np.random.default_rng(number).integers(0, 12, (*size[::-1], 1), np.uint8)
        (folder / f"{number}.jpg").write_bytes(
            encoded(np.minimum(resize(scene, size), 243) + noise, quality=92)
        )
    return sorted(folder.iterdir())


def as_files(paths):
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
                        "/api/identify", files=as_files(own)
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
