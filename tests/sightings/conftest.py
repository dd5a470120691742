import numpy as np
import pytest

from bovid_match.photos.decode import encoded, load
from data_tools.lanes import Walk, film, frame
from data_tools.synthetic.yard import yard

PLACE = yard(np.random.default_rng(0), (640, 360))


@pytest.fixture
def walk(views):
    """These animals follow each other in one track, from one side of the lane to the other."""

    def walk(*numbers, start=0.0, end=3.0, across=(0.2, 0.8), down=0.5):
        faces = [load(views(number)[0]).pixels for number in numbers]
        return Walk("", faces, start, end, np.column_stack([across, [down, down]]), 0.48)

    return walk


@pytest.fixture
def lane(tmp_path):
    def lane(*walks, name="lane.mp4", **metadata):
        seconds = max((walk.end for walk in walks), default=2)
        return film(tmp_path / name, PLACE, walks, seconds, 8, **metadata)

    return lane


@pytest.fixture
def still(walk, tmp_path):
    """Up to three animals side by side."""

    def still(name, *numbers, taken=None):
        walks = [walk(n, across=(x, x)) for n, x in zip(numbers, (0.2, 0.5, 0.8), strict=False)]
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(frame(PLACE, walks, 0), taken=taken))
        return path

    return still
