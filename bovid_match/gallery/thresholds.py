"""Keep a calibrated gallery calibrated, whatever an upgrade changes."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bovid_match.errors import GalleryError
from bovid_match.gallery.index import Index
from bovid_match.matcher import keys
from bovid_match.options import Options
from bovid_match.scoring import calibration_file
from bovid_match.scoring.calibration import Calibration
from bovid_match.scoring.calibration_file import FILE_NAME, Key

log = logging.getLogger(__name__)


class OwnCalibrations:
    """The gallery's file says what the user calibrated. Refits are derived, and lie by the index."""

    def __init__(self, root: Path, index: Index) -> None:
        self.path, self._index = root / ".bovid" / FILE_NAME, index
        self._refitted: dict[Key, Calibration] = {}
        self._lock = threading.Lock()

    def find(self, options: Options, refit: Callable[[Options], Calibration]) -> Calibration | None:
        """The one for these very options, or else for the usual ones."""
        stored = calibration_file.read(self.path)
        for wanted in (options, keys.usual(options)) if stored else ():
            key = keys.key_for(wanted)
            if key in stored:
                return stored[key]
            if any(own.purpose == key.purpose or own.models == key.models for own in stored):
                with self._lock:
                    if key not in self._refitted:
                        self._refitted[key] = self._renewed(key, partial(refit, wanted))
                    return self._refitted[key]
        return None

    def _renewed(self, key: Key, refit: Callable[[], Calibration]) -> Calibration:
        cache = self._index.file and self._index.file.with_name(FILE_NAME)
        if cache and (earlier := calibration_file.read(cache).get(key)):
            return earlier
        log.info("The models or settings have changed, so the gallery is calibrated again.")
        try:
            fitted = refit()
        except GalleryError as error:
            raise GalleryError(
                f"the gallery must be calibrated again, but {error}. Add photos, or delete "
                f"{self.path} to use the bundled thresholds"
            ) from error
        if cache:
            calibration_file.update(cache, {key: fitted})
        return fitted
