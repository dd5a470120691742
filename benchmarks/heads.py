"""The head locator: its boxes and cost, and accuracy when queries are framed otherwise."""

import cv2
import numpy as np
from PIL import Image

from benchmarks.bench import median_ms, percent, queries_of
from bovid_match import Options, threads
from bovid_match.evaluation.protocol import Query, identify
from bovid_match.features.orb import Orb
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos import boxes
from bovid_match.photos.decode import encoded, load, resize
from data_tools.synthetic.yard import pasted, yard


def run(bench):
    matcher, dataset = Matcher(Options()), bench.sets[bench.other_day]
    places = [yard(np.random.default_rng(seed), (640, 480)) for seed in range(20)]
    if bench.has("heads"):
        scenes = [
            (load(p), load(bench.data / f"heads/test/masks/{p.stem}.png").grey > 127)
            for p in sorted(bench.data.glob("heads/test/photos/*"))
        ]
        bench.table("Boxes on heads/test", [boxed(matcher, scenes)])
        places = [emptied(photo.pixels, mask) for photo, mask in scenes if mask.mean() < 0.15]
    enrolled, queries = matcher.enrol(dataset.gallery_photos), queries_of(dataset)

    def rates(change):
        def ask(number):
            images = [Image.fromarray(load(path).pixels) for path in queries[number][1]]
            photos = [change(image, number, view) for view, image in enumerate(images)]
            own = identify(matcher, enrolled, Query(queries[number].animal, photos))
            is_named = own.verdict == "match"
            return own.rank == 1, is_named and own.rank == 1, is_named and own.rank > 1

        hits = np.array(list(threads.each(ask, range(len(queries))))).T
        return dict(zip(("rank1", "found", "misnamed"), map(percent, hits), strict=True))

    changes = CHANGES | {
        "placed into scenes": lambda image, n, view: placed(image, places, 2 * n + view)
    }
    bench.table(
        f"Queries of {bench.other_day}, framed otherwise",
        ({"Queries": name, **rates(change)} for name, change in changes.items()),
    )


def boxed(matcher, scenes):
    overlaps = []
    for photo, mask in scenes:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        true, found = (
            np.divide([left, top, left + width, top + height], mask.shape[::-1] * 2),
            matcher.framer.view(photo).framing.box,
        )
        overlaps.append(0 if found is None else boxes.overlap(found, true))
    locating, orb = (
        median_ms(lambda work=work: [work(photo) for photo, _ in scenes], 3) / len(scenes)
        for work in (matcher.framer.view, Orb().extract)
    )
    return {
        "IoU of 0.5 or more": percent(np.array(overlaps) >= 0.5),
        "Median IoU": f"{np.median(overlaps):.2f}",
        "Locating, ms": locating,
        "ORB, ms": orb,
    }


def emptied(pixels, mask):
    """A real scene, with its own head painted out and its body left."""
    hole = cv2.dilate(mask.astype(np.uint8), np.ones((21, 21)))
    return resize(cv2.inpaint(pixels, hole, 3, cv2.INPAINT_TELEA), (640, 480))


def placed(image, places, seed):
    """The face at a third to two thirds of the height, anywhere in a scene."""
    rng = np.random.default_rng(seed)
    width, height = np.rint(np.array(image.size) * rng.uniform(160, 320) / max(image.size)).astype(
        int
    )
    left, top = rng.integers([640 - width, 480 - height])
    return encoded(
        pasted(
            places[seed % len(places)], np.asarray(image), (left, top, left + width, top + height)
        )
    )


def window(image, left, top, side):
    """A part of the photo, in shares of its size; what lies outside it is black."""
    return image.crop(
        (np.array([left, top, left + side, top + side]) * np.tile(image.size, 2)).round().tolist()
    )


CHANGES = {
    "as taken": lambda image, n, view: image,
    "shifted 20%": lambda image, n, view: window(
        image, *[(0.2, 0), (0, 0.2), (-0.2, 0), (0, -0.2)][n % 4], 1
    ),
    "rescaled 20%": lambda image, n, view: window(
        image, *[(0.1, 0.1, 0.8), (-0.1, -0.1, 1.2)][n % 2]
    ),
    "tilted 30°": lambda image, n, view: image.rotate(30 * (-1) ** n, Image.Resampling.BILINEAR),
    "on their side": lambda image, n, view: image.rotate(90 * (-1) ** n, expand=True),
}
