"""Read a photo, however it was saved, as upright RGB at a working size."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import AvifImagePlugin, ExifTags, Image, ImageOps, UnidentifiedImageError

from bovid_match import threads
from bovid_match.errors import PhotoError
from bovid_match.photos import tags

MAX_PIXELS = 256_000_000  # above a 200-megapixel phone
MAX_BYTES = 1_000_000_000  # that many pixels as an uncompressed TIFF
WORKING_SIDE = 480  # pixels; photos are halved while both sides stay at least this long
# Pillow reads a phone's MPO as JPEG. Its other formats are left out: some run outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")
FORMAT_NAMES = "JPEG, PNG, WebP, TIFF, BMP, AVIF or HEIC"
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic", ".heif"}
PICTURE_SUFFIXES = {  # with those that we cannot read, and must not pass over in silence
    *SUFFIXES,
    *(".gif", ".jxl", ".jp2", ".jfif", ".jpe", ".hif", ".psd", ".xcf", ".tga", ".ppm", ".pgm"),
    *(".raw", ".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".raf", ".rw2", ".pef"),
}
_BOX_MARK = re.compile(r" \[head (\d{1,6}),(\d{1,6}),(\d{1,6}),(\d{1,6})\]")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS:  # Pillow has only this one limit, for the whole process
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright uint8 RGB `pixels`, perhaps reduced from the full (width, height) `size`.

    `source` can be loaded again for more detail. `sha256` is that of the file, if there was one.
    `box` is the head that its name marks. `covered` is a small mask, 1 where there is no evidence.
    """

    name: str
    pixels: np.ndarray
    size: tuple[int, int]
    source: PhotoSource | None = field(default=None, repr=False)
    sha256: str | None = None
    box: tuple[int, ...] | None = None
    covered: np.ndarray | None = field(default=None, repr=False)
    taken: datetime | None = None
    memo: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.pixels.tobytes()).hexdigest()


@dataclass(frozen=True)
class Upload:
    """The bytes of a file, with the name that it goes by."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Marked:
    """A file, of which only the head in `box` is meant."""

    path: Path
    box: tuple[int, int, int, int]

    def __str__(self) -> str:
        return with_box(str(self.path.with_suffix("")), self.box) + self.path.suffix


PhotoSource = str | os.PathLike[str] | bytes | Upload | Marked | Image.Image | np.ndarray | Photo


def load(source: PhotoSource, name: str = "photo", side: float = WORKING_SIDE) -> Photo:
    """Decode a path, the bytes of a file, a PIL image or an RGB array. A path is its own `name`."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, Marked):
        return replace(load(source.path, side=side), name=str(source), box=source.box)
    if isinstance(source, Upload):
        name, source = source.name, source.data
    if not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray):
        raise TypeError(f"a photo is a path, bytes, a PIL image or an array, not {type(source)}")
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    try:
        if isinstance(source, np.ndarray | Image.Image):
            image = _from_array(source) if isinstance(source, np.ndarray) else source
            return Photo(name, *_develop(image, side, ours=False), source, taken=tags.taken(image))
        data = source if isinstance(source, bytes) else _read(Path(source))
        if not data:
            raise _Refused("the file is empty")
        image, sha256 = _open(data), hashlib.sha256(data).hexdigest()
        developed = _decode(image, data, side)
        return Photo(name, *developed, source, sha256, box_in(name), taken=tags.taken(image))
    except Exception as error:  # on a damaged file, Pillow's decoders raise errors of every type
        raise PhotoError(f"{name}: {_cause(error)}") from error


def attempted[Item, Outcome](read: Callable[[Item], Outcome], source: Item) -> Outcome | PhotoError:
    """For a job that goes on past a bad photo."""
    try:
        return read(source)
    except PhotoError as error:
        return error


def box_in(path: str) -> tuple[int, ...] | None:
    """The box in a name such as `two cows [head 10,20,300,400].jpg`."""
    found = _BOX_MARK.search(os.path.basename(path))
    return tuple(map(int, found.groups())) if found else None


def with_box(stem: str, box: Sequence[int] | None) -> str:
    """The reverse of `box_in`."""
    return f"{stem} [head {','.join(map(str, box))}]" if box else stem


def without_box(stem: str) -> str:
    return _BOX_MARK.sub("", stem)


def original(photo: Photo) -> tuple[bytes, str]:
    """A file to keep, and its suffix: the very bytes, or a PNG of a photo that never was a file."""
    if photo.sha256 is None:
        whole = photo if photo.source is None else load(photo.source, side=np.inf)
        return encoded(whole.pixels, "PNG", taken=photo.taken), ".png"
    source = photo.source
    data = source if isinstance(source, bytes) else _read(Path(str(source)))
    if hashlib.sha256(data).hexdigest() != photo.sha256:
        raise PhotoError(f"{photo.name}: changed while it was being read")
    kind = str(_open(data).format)
    return data, {"JPEG": ".jpg", "MPO": ".jpg", "HEIF": ".heic"}.get(kind, f".{kind.lower()}")


def encoded(
    pixels: np.ndarray, kind: str = "JPEG", quality: int = 88, taken: datetime | None = None
) -> bytes:
    """A file with no tags, but for the time."""
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind, quality=quality, exif=tags.saying_taken(taken))
    return stream.getvalue()


def is_photo(path: str) -> bool:
    """Whether a file is named like a photo or, under any other name, starts like one."""
    if os.path.splitext(path)[1].lower() in SUFFIXES:
        return True
    try:
        Image.open(path, formats=_FORMATS).close()
    except OSError, Image.DecompressionBombError:
        return False
    return True


def taken_at(path: str | os.PathLike[str]) -> datetime | None:
    """Without decoding the pixels. A file's own time is no guide, as copying resets it."""
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(path, formats=_FORMATS) as image,
    ):
        return tags.taken(image)
    return None


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch to (width, height), averaging over an axis that shrinks."""
    shrunk = (min(size[0], pixels.shape[1]), min(size[1], pixels.shape[0]))
    return cv2.resize(cv2.resize(pixels, shrunk, interpolation=cv2.INTER_AREA), size)


def fitted(pixels: np.ndarray, side: int) -> np.ndarray:
    """Scale so that the longer side is `side` pixels."""
    width, height = (max(round(n * side / max(pixels.shape[:2])), 1) for n in pixels.shape[1::-1])
    return resize(pixels, (width, height))


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise _Refused("a folder: give the photos of one animal, or use `scan` on the folder")
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_BYTES:
            raise _Refused(f"larger than the limit of {MAX_BYTES // 10**6} MB")
        return file.read(size or MAX_BYTES)  # a pipe has no size


def _open(data: bytes) -> Image.Image:
    if most := threads.limit():
        pillow_heif.options.DECODE_THREADS = AvifImagePlugin.DEFAULT_MAX_THREADS = most
    return Image.open(io.BytesIO(data), formats=_FORMATS)


def _decode(image: Image.Image, data: bytes, side: float) -> tuple[np.ndarray, tuple[int, int]]:
    """Some cameras leave a JPEG's end marker out, and the decoder then waits for more bytes.

    Such a file is whole if it gives the same pixels whatever follows it.
    """
    try:
        return _develop(image, side, ours=True)
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        marker = b"\xff\xd9" if image.info.get("progressive") else b""  # it may have more scans
        first, second = (
            _develop(_open(data.removesuffix(b"\xff") + filler * 16 + marker), side, ours=True)
            for filler in (b"\x00", b"\xb5")
        )
        if not np.array_equal(first[0], second[0]):
            raise
        return first


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise _Refused(
            f"an array must be uint8 (height, width, 3), not {array.dtype} {array.shape}"
        )
    return Image.fromarray(array)


def _develop(image: Image.Image, side: float, ours: bool) -> tuple[np.ndarray, tuple[int, int]]:
    """`ours` says that the image may be changed; a caller's own must be left as it is."""
    width, height = image.size
    if not 0 < width * height <= MAX_PIXELS:
        raise _Refused(f"{width} x {height} pixels is {_TOO_LARGE if width * height else 'empty'}")
    factor = 1 << max(int(min(width, height) // side).bit_length() - 1, 0)
    if ours:
        image.draft(None, (width // factor, height // factor))  # JPEG then skips the detail
    factor //= round(width / image.width)

    image.load()  # TIFF turns itself upright here, and drops its orientation tag
    orientation = tags.tag(image, ExifTags.Base.Orientation)
    if orientation in _QUARTER_TURNS:
        width, height = height, width
    return np.asarray(_upright(_to_rgb(image).reduce(factor), orientation)), (width, height)


def _upright(reduced: Image.Image, orientation: Any) -> Image.Image:
    """Apply the orientation alone: Pillow would rewrite all the tags, and fail on a damaged one."""
    reduced.info = {}
    reduced.getexif()[ExifTags.Base.Orientation] = orientation or 1
    ImageOps.exif_transpose(reduced, in_place=True)
    return reduced


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255 instead of scaling
        values = np.nan_to_num(np.asarray(image))
        top = 65535 if image.mode.startswith("I;16") else None
        white = top or next((w for w in (1, 255, 65535) if values.max() <= w), values.max())
        image = Image.fromarray(
            np.clip(values * np.float32(255 / white) + 0.5, 0, 255).astype(np.uint8)
        )
    elif image.has_transparency_data:  # what lies under transparent pixels is not in the picture
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _cause(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return f"not a {FORMAT_NAMES} image, or its start is damaged"
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = " ".join(str(error).split())
    return detail if isinstance(error, _Refused) else f"cut off or damaged ({detail})"


class _Refused(ValueError):
    """Raised by our own checks, with a message that needs no explaining."""
