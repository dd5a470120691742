import struct

import cv2
import numpy as np
import pytest

import bovid_match as bm
from bovid_match.photos import video
from bovid_match.photos.decode import load
from bovid_match.scoring.methods import framer_for
from data_tools.from_clips import build
from data_tools.synthetic.yard import write_clip

SIZE = (192, 320)


@pytest.fixture
def film(views, tmp_path):
    """A second each of: blur, one angle, black, the other angle."""

    def film(number, name="clip.MP4", turn=0):
        first, second = (load(path).pixels for path in views(number))
        shots = [cv2.GaussianBlur(first, (0, 0), 4), first, first * 0, second]
        frames = [np.rot90(shot, turn) for shot in shots for _ in range(12)]
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return write_clip(tmp_path / name, frames, SIZE[:: -1 if turn else 1])

    return film


def frames(clip):
    return video.best_frames(clip, "clip", framer_for(bm.Options()))


def test_one_sharp_frame_of_each_angle_is_kept(film):
    assert [frame.name.split("@")[1][0] for frame in frames(film(2))] == ["1", "3"]


def test_a_phones_rotation_flag_is_respected(film):
    upright, data = frames(film(2)), bytearray(film(2, turn=1).read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)  # a quarter turn right
    turned = frames(bytes(data))
    assert turned[0].size == SIZE
    assert np.abs(turned[0].grey.astype(int) - upright[0].grey).mean() < 4


def test_identify_verify_and_enroll_take_a_clip(film, folder, views):
    gallery = bm.Gallery.open(folder)
    assert gallery.identify(film(2)).animal == "0002"
    assert gallery.verify("0002", film(2).read_bytes()).verdict == "match"
    assert len(gallery.enroll("new", [film(7)]).photos) == 2
    assert gallery.identify(*views(7)).animal == "new"


def test_a_cut_off_or_endless_clip_is_refused(film, monkeypatch):
    with pytest.raises(bm.PhotoError, match="cut off or damaged"):
        frames(film(2).read_bytes()[:3000])
    monkeypatch.setattr(video, "MAX_MINUTES", 0.05)
    with pytest.raises(bm.PhotoError, match="longer than the limit"):
        frames(film(2))


def test_a_playlist_is_not_followed(film, folder, tmp_path):
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile {film(2).name}\n")
    with pytest.raises(bm.PhotoError, match="not a JPEG"):
        bm.Gallery.open(folder).identify(tmp_path / "list.mp4")


def test_clips_become_a_data_set(film, tmp_path):
    for number in range(1, 5):
        for day in ("2026-03-01", "2026-04-01"):
            film(number, f"clips/{number}/{day}/a.mp4")
    build(tmp_path / "clips", out := tmp_path / "set", frames=4, train_share=0.25, seed=0)
    train, enrolled, asked = (
        {p.name for p in (out / s).iterdir()} for s in ("train", "gallery", "queries")
    )
    assert (len(train), len(enrolled), asked, train & enrolled) == (1, 3, enrolled, set())
    assert {p.name[:2] for p in out.glob("gallery/*/*")} == {"01"}
    assert {p.name[:2] for p in out.glob("queries/*/*")} == {"02"}
    (folds, each), *pairs = (
        line.split("\t") for line in (out / "pairs.txt").read_text().splitlines()
    )
    same = [a.split("/")[1] == b.split("/")[1] for a, b in pairs]
    assert same == ([True] * int(each) + [False] * int(each)) * int(folds) != []
