import errno
import io
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import bovid_match as bm
from bovid_match.photos import clips, video
from bovid_match.photos.decode import load
from bovid_match.photos.framing import Framer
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
    return video.best_frames(clip, "clip", Framer.of(bm.Options()))


def test_one_sharp_frame_of_each_angle_is_kept(film):
    assert [frame.name.split("@")[1][0] for frame in frames(film(2))] == ["1", "3"]


def test_a_phones_rotation_flag_is_respected(film):
    upright, data = frames(film(2)), bytearray(film(2, turn=1).read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)  # a quarter turn right
    turned = frames(bytes(data))
    assert turned[0].size == SIZE
    assert np.abs(turned[0].grey.astype(int) - upright[0].grey).mean() < 4


def test_a_tag_that_is_not_utf_8_does_no_harm(film):
    data = film(2).read_bytes()
    assert b"VideoHandler" in data
    assert len(frames(data.replace(b"VideoHandler", b"Cam\xe9ra \xff\xfe 01"))) == 2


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


def record(path, pixels, times, container, codec, options=None, aspect=1):
    """A clip of one picture, with these time stamps in seconds."""
    with av.open(path, "w", container) as output:
        stream = output.add_stream(codec, 25, options)
        encoder = stream.codec_context
        encoder.width, encoder.height = int(pixels.shape[1] / aspect), len(pixels)
        encoder.sample_aspect_ratio = Fraction(aspect)
        for seconds in times:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(25 * seconds), Fraction(1, 25)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    "kind",
    [
        ("mp4", "libx265", {"x265-params": "log-level=none"}),
        ("mpegts", "libx264", {"flags": "+ildct+ilme"}),
        ("mpegts", "libx264", None, Fraction(4, 3)),
        ("vob", "mpeg2video", {"qmax": "2"}),
    ],
    ids=["HEVC", "interlaced", "wide pixels", "program stream"],
)
def test_clips_as_cameras_and_recorders_save_them(kind, folder, views, tmp_path):
    clip = record(tmp_path / "a.mp4", load(views(2)[0]).pixels, np.arange(10) / 25, *kind)
    result = bm.Gallery.open(folder).identify(clip)
    assert (result.animal, result.views[0].size) == ("0002", SIZE)


def test_times_come_from_the_time_stamps(views, tmp_path):
    times = 7200 + np.array([0, 0.04, 0.4, 0.44, 5, 5.12])
    clip = record(tmp_path / "a.mkv", load(views(2)[0]).pixels, times, "matroska", "libx264")
    assert [own.seconds for own in clips.Clip.open(str(clip), "").frames(4)] == [0, 0.4, 5]


def test_a_read_error_in_mid_clip_is_an_error(tmp_path, folder, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (320, 192, 3), np.uint8)
    clip = record(tmp_path / "a.ts", noise, np.arange(50) / 25, "mpegts", "libx264", {"g": "1"})
    data, opened = clip.read_bytes(), Path.open

    class Failing(io.BytesIO):
        def read(self, size=-1):
            if 0.5 < self.tell() / len(data) < 0.6:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: Failing(data) if p == clip else opened(p, *a, **k)
    )
    with pytest.raises(bm.PhotoError, match=r"a\.ts: input/output error"):
        bm.Gallery.open(folder).identify(clip)


def test_ffmpeg_stays_off_stderr(film, capfd, caplog):
    data = bytearray(film(2).read_bytes())
    with pytest.raises(bm.PhotoError):
        frames(bytes(data[:3000]))
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    assert frames(bytes(data))
    assert capfd.readouterr().err == ""
    assert caplog.messages == ["clip is cut off or damaged in places; the rest of it is used"]
