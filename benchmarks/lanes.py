"""`scan` on composites: other-day faces that stand in scenes, or walk and cross in a 720p lane."""

import time

import numpy as np

import bovid_match as bm
from benchmarks.bench import percent, process, queries_of
from benchmarks.heads import emptied
from bovid_match.photos import boxes
from bovid_match.photos.decode import encoded, load, resize
from data_tools.lanes import Walk, film, standing
from data_tools.synthetic.yard import yard

SIZE = (1280, 720)
PASSES_PER_CLIP, SECONDS_APART = 12, 2.0  # a pass takes 4 to 6 s, so two or three are in view
STRANGERS_EVERY = 4  # animals
STILLS = 48


def run(bench):
    dataset, places = bench.sets[bench.other_day], places_of(bench.data)
    folder = bench.gallery("lane", enrolled_of(dataset))
    gallery, queries = bm.Gallery.open(folder), queries_of(dataset)
    clips = lanes(queries, places, bench.work / "lanes")
    bench.table(f"Passes of {bench.other_day}", [passes(gallery, clips)])
    bench.table("Stills", [stills(gallery, queries, places, bench.work / "stills")])

    rng, rows = np.random.default_rng(0), []
    for name, count, seconds in (("busy", 12, 30), ("busy", 140, 300), ("empty", 0, 60)):
        walks = walks_of([queries[n] for n in np.resize(rng.permutation(len(queries)), count)], rng)
        clip = film(bench.work / f"{name}-{seconds}.mp4", places[-1], walks, seconds)
        start = time.perf_counter()
        list(gallery.scan(clip))
        warm = time.perf_counter() - start
        cold, peak = process("scan", clip, "--gallery", folder)
        rows.append(
            {
                "Lane": f"{name}, {seconds} s",
                "Times as fast as it plays": seconds / warm,
                "With the command's start": seconds / cold,
                "Peak, MB": peak,
            }
        )
    bench.table("A 720p clip", rows)


def enrolled_of(dataset):
    animals = enumerate(dataset.gallery.items(), 1)
    return {animal: own for number, (animal, own) in animals if number % STRANGERS_EVERY}


def places_of(data):
    """Real scenes with their own head painted out, if there are any, and drawn yards."""
    masks = sorted(data.glob("heads/test/masks/*")) if data else []
    scenes = [(next(data.glob(f"heads/test/photos/{m.stem}.*")), load(m).grey > 127) for m in masks]
    real = [emptied(load(photo).pixels, mask) for photo, mask in scenes if mask.mean() < 0.1]
    return [
        resize(own, SIZE)
        for own in [*real[:8], *(yard(np.random.default_rng(n)) for n in range(4))]
    ]


def walks_of(queries, rng):
    """Each face turns into the query's second halfway. Every other one walks the other way."""
    walks = []
    for number, (animal, photos) in enumerate(queries):
        earliest = max((walk.end + 4 for walk in walks if walk.animal == animal), default=0)
        start = max(SECONDS_APART * number + rng.uniform(0, 1), earliest)
        path = np.column_stack([[-0.05, 1.05][:: (-1) ** number], rng.uniform(0.25, 0.75, 2)])
        faces = [load(photo).pixels for photo in photos]
        walks.append(
            Walk(animal, faces, start, start + rng.uniform(4, 6), path, rng.uniform(0.24, 0.38))
        )
    return walks


def lanes(queries, places, folder):
    """Each clip, with its walks."""
    rng, clips = np.random.default_rng(0), {}
    order = [queries[n] for n in rng.permutation(len(queries))]
    folder.mkdir(parents=True, exist_ok=True)
    for number, first in enumerate(range(0, len(order), PASSES_PER_CLIP)):
        walks, path = (
            walks_of(order[first : first + PASSES_PER_CLIP], rng),
            folder / f"{number}.mp4",
        )
        if not path.exists():
            film(path, places[number % len(places)], walks, max(walk.end for walk in walks) + 0.5)
        clips[path] = walks
    return clips


def passes(gallery, clips):
    """A sighting belongs to the walk that its box is on."""
    enrolled, found, stray = {own.animal for own in gallery.list()}, {}, []
    for clip, walks in clips.items():
        found |= {walk: [] for walk in walks}
        for sighting in gallery.scan(clip):
            box = np.divide(sighting.box, SIZE * 2)
            there = [walk for walk in walks if walk.start <= sighting.at < walk.end]
            fits = {walk: boxes.overlap(box, walk.at(sighting.at, SIZE)[1]) for walk in there}
            walk = max(fits, key=fits.get, default=None)
            (found[walk] if fits.get(walk, 0) > 0.2 else stray).append(sighting)
    known = {walk: own for walk, own in found.items() if walk.animal in enrolled}
    return {
        "Enrolled": len(known),
        "Strangers": len(found) - len(known),
        "Named": percent([any(s.animal == w.animal for s in own) for w, own in known.items()]),
        "Named wrongly": sum(
            s.animal not in (None, w.animal) for w, own in found.items() for s in own
        )
        + sum(sighting.animal is not None for sighting in stray),
        "Exactly one sighting": percent([len(own) == 1 for own in found.values()]),
        "None": percent([not own for own in found.values()]),
        "Sightings of no animal": len(stray),
    }


def stills(gallery, queries, places, folder):
    rng, heads, extra = np.random.default_rng(0), [], 0
    enrolled, truths = {own.animal for own in gallery.list()}, {}
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(STILLS):
        chosen = list(dict(queries[n] for n in rng.permutation(len(queries))).items())[
            : 1 + number % 6
        ]
        place = resize(places[number % len(places)], [SIZE, (1600, 1200)][number // 6 % 2])
        pixels, true = standing(place, [load(photos[0]).pixels for _, photos in chosen], rng)
        (path := folder / f"{number}.jpg").write_bytes(encoded(pixels))
        truths[path] = [animal for animal, _ in chosen], true * np.tile(pixels.shape[1::-1], 2)
    sightings = list(gallery.scan(*truths))
    for path, (animals, true) in truths.items():
        own = [sighting for sighting in sightings if sighting.source == str(path)]
        for animal, box in zip(animals, true, strict=True):
            on_it = [s for s in own if boxes.overlap(np.array(s.box), box) >= 0.5]
            heads.append((animal, bool(on_it), on_it[0].animal if on_it else None))
            extra -= bool(on_it)
        extra += len(own)
    return {
        "Heads": len(heads),
        "Found": percent([is_found for _, is_found, _ in heads]),
        "Boxes on no head": extra,
        "Named": percent([name == animal for animal, _, name in heads if animal in enrolled]),
        "Named wrongly": sum(name not in (None, animal) for animal, _, name in heads),
    }
