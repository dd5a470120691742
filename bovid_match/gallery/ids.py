"""Animal IDs: opaque text, percent-encoded where a folder name cannot hold it."""

import re
import unicodedata
from urllib.parse import unquote

from bovid_match.errors import GalleryError

_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def checked_id(text: str) -> str:
    """The ID in one Unicode form, since macOS may store é as two characters."""
    if _SCIENTIFIC.fullmatch(text):
        raise GalleryError(
            f"{text} is a long number that a spreadsheet has rounded, not an animal ID: "
            "format the column as text and enter the IDs again"
        )
    return unicodedata.normalize("NFC", text)


def id_of(file_name: str) -> str:
    """The ID that a folder's name, or a loose photo's stem, stands for."""
    try:
        return checked_id(unquote(file_name, errors="strict"))
    except UnicodeDecodeError:  # a plain percent sign, as in "50%Angus" or "75%beef"
        return checked_id(file_name)
