"""Writes that outlast a power cut."""

import errno
import os
import secrets
from pathlib import Path


def create(path: Path, data: bytes) -> None:
    """A new file. Its name is safe only once its folder is synced too."""
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, data: bytes) -> None:
    """In one step, so that a kill leaves the old file or the new."""
    draft = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        create(draft, data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Windows cannot open a folder, and some shares cannot sync one."""
    if os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)
