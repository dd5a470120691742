"""Read and write the few EXIF tags that matter."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image

FIRST_YEAR = 1995  # an earlier time is from a clock that was never set
_TIME = "%Y:%m:%d %H:%M:%S"
# DateTime itself is left out: editors set it, and so does copying on some phones.
_TIMES = (
    (ExifTags.Base.DateTimeOriginal, ExifTags.IFD.Exif),
    (ExifTags.Base.DateTimeOriginal, None),  # where TIFF/EP has it
    (ExifTags.Base.DateTimeDigitized, ExifTags.IFD.Exif),
)


def tag(image: Image.Image, number: int, directory: int | None = None) -> Any:
    """None if it is missing, or if the EXIF block is damaged, which does the pixels no harm."""
    with suppress(Exception):  # Pillow's parser raises errors of every type
        exif = image.getexif()
        return (exif.get_ifd(directory) if directory else exif).get(number)
    return None


def taken(image: Image.Image) -> datetime | None:
    """By the camera's clock, with its time zone if it gave one."""
    for place in _TIMES:
        with suppress(ValueError):
            time = datetime.fromisoformat(str(tag(image, *place))[:19].replace(":", "-", 2))
            with suppress(ValueError):
                zone = tag(image, ExifTags.Base.OffsetTimeOriginal, ExifTags.IFD.Exif)
                time = time.replace(tzinfo=datetime.strptime(str(zone), "%z").tzinfo)
            return time if time.year >= FIRST_YEAR else None
    return None


def saying_taken(time: datetime | None) -> bytes:
    """An EXIF block that holds only this time."""
    if time is None:
        return b""
    exif, zone = Image.Exif(), {ExifTags.Base.OffsetTimeOriginal: time.isoformat()[-6:]}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: time.strftime(_TIME)} | (
        zone if time.tzinfo else {}
    )
    return exif.tobytes()


def iso(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def on_one_clock(time: datetime) -> datetime:
    """So that any two compare. A time with no zone is taken to be in this machine's."""
    return time.astimezone().replace(tzinfo=None) if time.tzinfo else time
