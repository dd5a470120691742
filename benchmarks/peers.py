"""The cattle paper's method as a user would write it with OpenCV."""

import cv2
import numpy as np

FRAME = (640, 480)


def features(path):
    grey = cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), FRAME)
    return cv2.ORB.create(10_000, fastThreshold=0).detectAndCompute(grey, None)


def inliers(a, b):
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).match(a[1], b[1])
    kept = cv2.xfeatures2d.matchGMS(FRAME, FRAME, a[0], b[0], matches)
    if len(kept) < 4:
        return 0
    source = np.float32([a[0][match.queryIdx].pt for match in kept])
    target = np.float32([b[0][match.trainIdx].pt for match in kept])
    homography, mask = cv2.findHomography(source, target, cv2.RANSAC, 5.0)
    return 0 if homography is None else int(mask.sum())
