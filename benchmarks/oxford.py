"""Inlier precision against true homographies: python -m benchmarks.oxford DATA/oxford"""

import sys
from pathlib import Path

import cv2
import numpy as np

import bovid_match as bm

CORRECT = 5  # pixels in the second photo


def main(folder):
    print("scene  rotation+scale  matches, % correct  after GMS  after RANSAC")
    for scene in sorted(folder.iterdir()):
        for both in (False, True):
            stages = [[], [], []]
            for number in (2, 3, 4):
                found = bm.match_pair(
                    scene / "img1.jpg", scene / f"img{number}.jpg", rotation=both, scale=both
                )
                landed = cv2.perspectiveTransform(
                    found.points_a[None], np.loadtxt(scene / f"H1to{number}.txt")
                )
                correct = np.linalg.norm(landed[0] - found.points_b, axis=1) < CORRECT
                for stage, mask in zip(
                    stages, (..., found.gms_mask, found.ransac_mask), strict=True
                ):
                    stage.extend(correct[mask])
            print(
                f"{scene.name:6} {both!s:14}",
                *(f"{len(s):8} {100 * np.mean(s):5.1f}" for s in stages),
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
