"""Rank-1 when queries are framed otherwise: python -m benchmarks.framing SET [METHOD]

SET holds gallery/ and queries/. The direction of each change alternates between queries.
"""

import sys

import numpy as np
from PIL import Image

from bovid_match import Options, threads
from bovid_match.evaluation.dataset import read_dataset
from bovid_match.photos.decode import load
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.matcher import Matcher


def window(image, left, top, side):
    """A part of the photo, in shares of its size; what lies outside it is black."""
    return image.crop(
        (np.array([left, top, left + side, top + side]) * np.tile(image.size, 2)).round().tolist()
    )


CHANGES = {
    "as taken": lambda image, n: image,
    "shifted 20%": lambda image, n: window(
        image, *[(0.2, 0), (0, 0.2), (-0.2, 0), (0, -0.2)][n % 4], 1
    ),
    "rescaled 20%": lambda image, n: window(image, *[(0.1, 0.1, 0.8), (-0.1, -0.1, 1.2)][n % 2]),
    "tilted 30°": lambda image, n: image.rotate(30 * (-1) ** n, Image.Resampling.BILINEAR),
}


def main(folder, method="hybrid"):
    dataset, matcher = read_dataset(folder), Matcher(Options(method))
    enrolled = Enrolled.in_memory(
        (a, photo) for a, photos in dataset.gallery.items() for photo in photos
    )
    queries = [(animal, views) for animal, own in dataset.queries.items() for views in own]
    for name, change in CHANGES.items():

        def is_first(number, change=change):
            animal, paths = queries[number]
            views = [load(change(Image.fromarray(load(path).pixels), number)) for path in paths]
            return matcher.answer("", views, enrolled).candidates[0].animal == animal

        print(
            f"{name:14} rank1 {100 * np.mean(list(threads.each(is_first, range(len(queries))))):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
