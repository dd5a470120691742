"""Lowe's ratio test, the matcher of the cattle paper's baselines."""

import cv2
import numpy as np

from bovid_match.matching.hamming import two_nearest
from bovid_match.matching.jit import DESCRIPTOR_BYTES

RATIO = 0.75  # the customary value; the paper gives none


def ratio_matches(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The gallery row of each match that is much nearer than its runner-up.

    Rows of 32 bytes are compared as bits, and all others by Euclidean distance.
    """
    if len(query) == 0 or len(gallery) < 2:
        return np.empty(0, np.intp)
    if query.shape[1] == DESCRIPTOR_BYTES:
        index, best, second = two_nearest(query, gallery)
    else:
        floats = query.astype(np.float32), gallery.astype(np.float32)
        distances, both = cv2.batchDistance(*floats, cv2.CV_32F, normType=cv2.NORM_L2, K=2)
        index, (best, second) = both[:, 0], distances.T
    return index[np.flatnonzero(best < RATIO * second)]
