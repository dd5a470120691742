"""Read a photo, however it was saved, as upright RGB at a working size."""

import hashlib
import io
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from bovid_match.errors import PhotoError

pi_heif.register_heif_opener()

MAX_PIXELS = 150_000_000  # above a 108-megapixel phone, below where Pillow itself gives up
WORKING_SIDE = 640  # pixels; photos are halved while both sides stay at least this long
# Pillow reads a phone's MPO as JPEG. Its other formats are left out: some run outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".heic", ".heif"}
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright uint8 RGB `pixels`, perhaps reduced from the full (width, height) `size`."""

    name: str
    pixels: np.ndarray
    size: tuple[int, int]

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.pixels.tobytes()).hexdigest()


PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Photo


def load(source: PhotoSource, name: str = "photo") -> Photo:
    """Decode a path, the bytes of a file, a PIL image or an RGB array. A path is its own `name`."""
    if isinstance(source, Photo):
        return source
    if not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray):
        raise TypeError(f"a photo is a path, bytes, a PIL image or an array, not {type(source)}")
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    try:
        if isinstance(source, np.ndarray):
            source = _from_array(source)
        if isinstance(source, Image.Image):
            return _develop(source, name, ours=False)
        with _open(source) as file:
            if not file.read(1):
                raise _Refused("the file is empty")
            return _develop(Image.open(file, formats=_FORMATS), name, ours=True)
    except Exception as error:  # on a damaged file, Pillow's decoders raise errors of every type
        raise PhotoError(f"{name}: {_cause(error)}") from error


def is_photo(path: str) -> bool:
    """Whether a file is named like a photo or, under any other name, starts like one."""
    if os.path.splitext(path)[1].lower() in _SUFFIXES:
        return True
    try:
        Image.open(path, formats=_FORMATS).close()
    except (OSError, Image.DecompressionBombError):
        return False
    return True


def day_taken(path: Path) -> str | None:
    """The camera's date, as YYYY:MM:DD. A file's own time is no guide, as copying resets it."""
    with Image.open(path, formats=_FORMATS) as image:
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    return str(taken)[:10] if str(taken).startswith("2") else None


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch to (width, height), averaging over an axis that shrinks."""
    shrunk = (min(size[0], pixels.shape[1]), min(size[1], pixels.shape[0]))
    return cv2.resize(cv2.resize(pixels, shrunk, interpolation=cv2.INTER_AREA), size)


def _open(source: str | os.PathLike[str] | bytes) -> AbstractContextManager[BinaryIO]:
    return nullcontext(io.BytesIO(source)) if isinstance(source, bytes) else Path(source).open("rb")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise _Refused(
            f"an array must be uint8 (height, width, 3), not {array.dtype} {array.shape}"
        )
    return Image.fromarray(array)


def _develop(image: Image.Image, name: str, ours: bool) -> Photo:
    """`ours` says that the image may be changed; a caller's own must be left as it is."""
    width, height = image.size
    if not 0 < width * height <= MAX_PIXELS:
        raise _Refused(f"{width} x {height} pixels is {_TOO_LARGE if width * height else 'empty'}")
    factor = 1 << max((min(width, height) // WORKING_SIDE).bit_length() - 1, 0)
    if ours:
        image.draft(None, (width // factor, height // factor))  # JPEG then skips the detail
    factor //= round(width / image.width)

    image.load()  # TIFF turns itself upright here, and drops its orientation tag
    if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        width, height = height, width
    upright = _upright(_to_rgb(image).reduce(factor), image)
    return Photo(name, np.asarray(upright), (width, height))


def _upright(reduced: Image.Image, original: Image.Image) -> Image.Image:
    """Apply the orientation alone: Pillow would rewrite all the tags, and fail on a damaged one."""
    tag = ExifTags.Base.Orientation
    reduced.info = {}
    reduced.getexif()[tag] = original.getexif().get(tag, 1)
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
        return "not a JPEG, PNG, WebP, TIFF, BMP or HEIC image, or its start is damaged"
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = " ".join(str(error).split())
    return detail if isinstance(error, _Refused) else f"cut off or damaged ({detail})"


class _Refused(ValueError):
    """Raised by our own checks, with a message that needs no explaining."""
