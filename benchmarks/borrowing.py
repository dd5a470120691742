"""Claims and enrolments that borrow their evidence: from another animal's photo, or from an object."""

import cv2
import numpy as np

import bovid_match as bm
from benchmarks.bench import percent
from bovid_match import threads
from bovid_match.matcher.contradiction import contradiction
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos import boxes
from bovid_match.photos.decode import load, resize
from data_tools.synthetic.objects import with_objects
from data_tools.synthetic.yard import yard

ANIMALS = 20
_APART = (1, 4, 7, 10)  # places in the list, between two animals that are enrolled as one
_SIDE = 320  # pixels; objects are drawn on a square, and stretched over the photo
_BODY = 0.25  # share of the photo; a face's box is seldom larger, and a body's nearly always


def run(bench):
    bench.table("Claims that get match", ({"Set": n, **claims(d)} for n, d in bench.sets.items()))
    bench.table(
        "Enrolments that are stopped", ({"Set": n, **enrolments(d)} for n, d in bench.sets.items())
    )
    if bench.has("muzzles") and bench.has("holstein-coats"):
        others = {name: bench.sets[name] for name in ("muzzles", "holstein-coats")}
        bench.table(
            "Claims that get different", [incomparable(bench.sets[bench.other_day], others)]
        )
    if bench.has("whole-bodies"):
        bench.table("Whole bodies", [bodies(bench.data / "whole-bodies" / "test")])


def _neighbours(dataset):
    """Each of the first animals with the next one."""
    animals = [animal for animal in dataset.gallery if animal in dataset.queries][:ANIMALS]
    return list(zip(animals, animals[1:] + animals[:1], strict=True))


def _shares(rows):
    rows = list(rows)
    return {name: percent([row[name] for row in rows]) for name in rows[0]}


def wearing(path, seed):
    """The photo with two random objects on it. One seed gives the same ones in the same places."""
    textures = [yard(np.random.default_rng(seed), (_SIDE, _SIDE))]
    pixels = load(path).pixels
    on_black, on_white = (
        resize(
            with_objects(
                np.full((_SIDE, _SIDE, 3), level), 2, textures, np.random.default_rng(seed)
            )[0],
            pixels.shape[1::-1],
        )
        for level in (0, 255)
    )
    return (on_black + (on_white - on_black.astype(float)) * pixels / 255).clip(0, 255).astype("u1")


def claims(dataset):
    """With only the claimed animal's photos as the reference."""
    matcher = Matcher(bm.Options())

    def ask(numbered):
        seed, (animal, other) = numbered
        own, foreign = (dataset.queries[name][0] for name in (animal, other))
        bare = matcher.enrol(("", path) for path in dataset.gallery[animal])
        worn = matcher.enrol(("", wearing(path, seed)) for path in dataset.gallery[animal])
        cases = {
            "honest": (own, bare),
            "one photo is another animal": ([own[0], foreign[0]], bare),
            "honest, with objects": ([wearing(path, seed) for path in own], worn),
            "another animal, same objects": ([wearing(path, seed) for path in foreign], worn),
        }
        return {
            name: matcher.answer("", matcher.views(photos), reference, "").verdict == "match"
            for name, (photos, reference) in cases.items()
        }

    return _shares(threads.each(ask, enumerate(_neighbours(dataset))))


def enrolments(dataset):
    """Each animal alone, and mixed with each of four others."""
    matcher, animals = Matcher(bm.Options()), [animal for animal, _ in _neighbours(dataset)]

    def sound(animal):
        visit = dataset.gallery[animal]
        views = matcher.views(visit if visit[1:] else visit + dataset.queries[animal][0])
        return [view for view in matcher.usable(views) if not view.flaws]

    visits = list(threads.each(sound, animals))
    pairs = [(own, visits[(n + k) % len(visits)]) for n, own in enumerate(visits) for k in _APART]
    cases = {
        "honest": visits,
        "one photo of each of two": [own[:1] + other[:1] for own, other in pairs],
        "two of each": [own[:2] + other[:2] for own, other in pairs],
        "all of both": [own + other for own, other in pairs],
    }
    return {
        name: percent([found is not None for found in threads.each(contradiction, enrolled)])
        for name, enrolled in cases.items()
    }


def incomparable(faces, others):
    """Each face's claim, against photos that it cannot be compared with."""

    def ask(number):
        animal = _neighbours(faces)[number][0]
        first = load(faces.gallery[animal][0]).pixels
        references = {name: list(own.gallery.values())[number] for name, own in others.items()}
        references["blurred"] = [cv2.GaussianBlur(first, (0, 0), len(first) / 25)]
        references["empty"] = [yard(np.random.default_rng(number))]
        return {
            name: bm.verify(*faces.queries[animal][0], against=photos).verdict == "different"
            for name, photos in references.items()
        }

    return _shares(threads.each(ask, range(len(_neighbours(faces)))))


def bodies(folder):
    framer = Matcher(bm.Options()).framer

    def ask(path):
        view = framer.view(load(path))
        is_face = view.kind == "face" and not view.flaws
        face = view.framing.box if view.framing.face is None else view.framing.face
        return {
            "a sound face": is_face,
            "a sound face as large as a body": is_face and boxes.area(face) > _BODY,
        }

    return _shares(threads.each(ask, sorted(folder.iterdir())))
