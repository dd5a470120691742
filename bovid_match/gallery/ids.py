"""Animal IDs: opaque text, percent-encoded where a folder name cannot hold it."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from urllib.parse import unquote

from bovid_match.errors import GalleryError
from bovid_match.photos.files import SYSTEM_NAMES

MAX_NAME_BYTES = 200  # of a folder name; disks allow 255
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_UNSAFE = re.compile(
    r'[%<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$|~(?=\d)'
)  # PROGRA~1 is an alias on Windows
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)


def checked_id(text: str) -> str:
    """The ID in one Unicode form, since macOS may store é as two characters."""
    if not isinstance(text, str):
        raise GalleryError(
            f"an animal ID is text, not {text!r}: a number would lose its leading zeros"
        )
    if _SCIENTIFIC.fullmatch(text):
        raise GalleryError(
            f"{text} is a long number that a spreadsheet has rounded, not an animal ID: "
            "format the column as text and enter the IDs again"
        )
    return unicodedata.normalize("NFC", text)


def new_id(text: str) -> str:
    """An ID that is about to be given to an animal."""
    animal = checked_id(text)
    if not animal.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in animal):
        raise GalleryError(
            f"{text!r} cannot be an animal ID: it is empty or holds a control character"
        )
    if len(safe_name(animal).encode()) > MAX_NAME_BYTES:
        raise GalleryError(
            f"the ID {animal[:40]}... is longer than the limit of {MAX_NAME_BYTES} bytes"
        )
    return animal


@lru_cache(maxsize=1)  # a folder's photos come one after another
def id_of(file_name: str) -> str:
    """The ID that a folder's name, or a loose photo's stem, stands for."""
    try:
        return checked_id(unquote(file_name, errors="strict"))
    except UnicodeDecodeError:  # a plain percent sign, as in "50%Angus" or "75%beef"
        return checked_id(file_name)


def safe_name(text: str, taken: Container[str] = ()) -> str:
    """A name that every disk holds, that `id_of` reads back, and whose `folded` form is not `taken`."""
    for start in range(len(text) + 1):
        rest = _UNSAFE.sub(lambda found: _escaped(found[0]), text[start:])
        name = _escaped(text[:start]) + rest
        if not (_DEVICE.fullmatch(name) or name.lower() in SYSTEM_NAMES or folded(name) in taken):
            return name
    raise GalleryError(f"no folder name is free for {text}")


def folded(name: str) -> str:
    """Names with the same folded form are one name to Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def simplified(animal: str) -> str:
    """What is left of an ID without its case, its spaces and its numbers' leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", "".join(folded(animal).split()))


def _escaped(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="replace"))
