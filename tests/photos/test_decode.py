import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bovid_match import PhotoError
from bovid_match.photos.decode import load, taken_at

# Four flat quarters: any turn or flip changes it, and lossy formats keep it.
PICTURE = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [220, 220, 220]]], np.uint8)
PICTURE = PICTURE.repeat(32, axis=0).repeat(48, axis=1)
# What a camera stores for each EXIF orientation, given the upright picture.
STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}


def saved(image, kind, **options):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        stream, kind, **options
    )
    return stream.getvalue()


def assert_shows(photo, expected=PICTURE):
    assert photo.pixels.shape == expected.shape
    assert photo.size == expected.shape[1::-1]
    assert np.abs(photo.pixels.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(STORED[orientation](PICTURE), kind, exif=exif)
    assert_shows(load(data))
    theirs = Image.open(io.BytesIO(data))
    assert_shows(load(theirs))
    assert_shows(load(theirs))


@pytest.mark.parametrize("name", ["upright.heic", "turned.heic"])
def test_heic(name):
    assert_shows(load(Path(__file__).with_name(name)))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", "BMP"), ("P", "PNG"), ("RGBA", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")],
)
def test_colour_modes(mode, kind):
    image = Image.fromarray(PICTURE)
    assert_shows(load(saved(image.quantize() if mode == "P" else image.convert(mode), kind)))


@pytest.mark.parametrize(
    ("dtype", "white", "kind"),
    [
        ("u1", 255, "JPEG"),
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("i4", 65535, "TIFF"),
        ("f4", 1, "TIFF"),
    ],
)
def test_grey_of_any_depth_is_scaled_not_clipped(dtype, white, kind):
    grey = PICTURE[..., 0]
    assert_shows(load(saved((grey / 255 * white).astype(dtype), kind)), np.dstack([grey] * 3))


def test_what_lies_under_transparency_is_not_seen():
    assert (load(saved(np.dstack([PICTURE, 0 * PICTURE[..., 0]]), "PNG")).pixels == 255).all()


def test_an_mpo_under_a_wrong_name_gives_its_first_picture(tmp_path):
    path = tmp_path / "Kühe 牛.PNG"
    path.write_bytes(saved(PICTURE, "MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]))
    assert_shows(load(path))


@pytest.mark.parametrize(
    ("kind", "size", "reduced"),
    [("JPEG", (8000, 6000), (750, 1000)), ("BMP", (2601, 1301), (651, 1301))],
)
def test_a_large_photo_is_decoded_reduced(kind, size, reduced):
    photo = load(saved(Image.new("L", size, 90), kind))
    assert (photo.size, photo.pixels.shape[:2]) == (size, reduced)


def png_claiming(side):
    data = bytearray(saved(PICTURE, "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def test_a_200_megapixel_phone():
    assert load(saved(Image.new("L", (16_320, 12_240), 90), "JPEG")).size == (16_320, 12_240)


NOISE = np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8)
JPEG_KINDS = [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("lost", [1, 2])
def test_a_jpeg_without_its_end_marker_is_whole(options, lost):
    data = saved(NOISE, "JPEG", **options)
    np.testing.assert_array_equal(load(data[:-lost]).pixels, load(data).pixels)


@given(st.sampled_from(JPEG_KINDS), st.integers(12, 700))
def test_a_jpeg_that_lost_pixels_is_refused(options, lost):
    with pytest.raises(PhotoError, match="cut off"):
        load(saved(NOISE, "JPEG", **options)[:-lost])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("block", [bytes(32), b"II*\0\xff\xff\xff\xff", b"M"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_tags_do_the_pixels_no_harm(tmp_path, kind, block):
    (tmp_path / "cow").write_bytes(saved(PICTURE, kind, exif=b"Exif\0\0" + block))
    assert_shows(load(tmp_path / "cow"))
    assert taken_at(tmp_path / "cow") is None


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"notes on the herd", "not a JPEG"),
        (saved(PICTURE, "JPEG")[:-150], "cut off"),
        (saved(PICTURE, "PNG")[:-60], "cut off"),
        (png_claiming(16_500), "256 megapixels"),
        (png_claiming(60_000), "256 megapixels"),
        (None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "cow.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=rf"^.*cow\.jpg: .*{cause}.*$"):
        load(tmp_path / "cow.jpg")


@pytest.mark.parametrize(
    "array", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8)]
)
def test_a_bad_array_is_refused(array):
    with pytest.raises(PhotoError):
        load(array)


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP"]),
    st.integers(0, 200),
    st.integers(0, 255),
)
def test_a_damaged_byte_gives_a_photo_or_a_photo_error(kind, position, value):
    data = bytearray(saved(PICTURE, kind))
    data[position % len(data)] = value
    try:
        outcome = load(bytes(data)).pixels.dtype
    except PhotoError as error:
        outcome = str(error)[:6]
    assert outcome in (np.uint8, "photo:")
