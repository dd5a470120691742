"""The cattle paper's method as a user would write it with OpenCV, and with faiss as well."""

import cv2
import faiss
import numpy as np

FRAME = (640, 480)


def features(path):
    grey = cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), FRAME)
    return cv2.ORB.create(10_000, fastThreshold=0).detectAndCompute(grey, None)


def with_opencv(a, b):
    return cv2.BFMatcher(cv2.NORM_HAMMING).match(a, b)


def with_faiss(a, b):
    index = faiss.IndexBinaryFlat(256)
    index.add(b)
    distances, rows = (found[:, 0].tolist() for found in index.search(a, 1))
    return list(map(cv2.DMatch, range(len(a)), rows, distances, strict=True))


def inliers(a, b, match=with_opencv):
    kept = cv2.xfeatures2d.matchGMS(FRAME, FRAME, a[0], b[0], match(a[1], b[1]))
    if len(kept) < 4:
        return 0
    source = np.float32([a[0][own.queryIdx].pt for own in kept])
    target = np.float32([b[0][own.trainIdx].pt for own in kept])
    homography, mask = cv2.findHomography(source, target, cv2.RANSAC, 5.0)
    return 0 if homography is None else int(mask.sum())


def pair(a, b, match=with_opencv):
    return inliers(features(a), features(b), match)
