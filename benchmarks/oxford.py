"""Inlier precision against the true homographies of the Oxford scenes."""

import cv2
import numpy as np

import bovid_match as bm
from benchmarks.bench import percent

CORRECT = 5  # pixels in the second photo


def run(bench):
    if bench.has("oxford"):
        rows = (
            {
                "Scene": scene.name,
                **precision(scene, False),
                "With rotation and scale": precision(scene, True)["After RANSAC"],
            }
            for scene in sorted((bench.data / "oxford").iterdir())
        )
        bench.table("Inlier precision", rows)


def precision(scene, both):
    stages = {"Nearest neighbour": [], "After GMS": [], "After RANSAC": []}
    for number in (2, 3, 4):
        found = bm.match_pair(
            scene / "img1.jpg", scene / f"img{number}.jpg", rotation=both, scale=both
        )
        landed = cv2.perspectiveTransform(
            found.points_a[None], np.loadtxt(scene / f"H1to{number}.txt")
        )
        correct = np.linalg.norm(landed[0] - found.points_b, axis=1) < CORRECT
        for stage, mask in zip(
            stages.values(), (..., found.gms_mask, found.ransac_mask), strict=True
        ):
            stage.extend(correct[mask])
    return {name: percent(hits) for name, hits in stages.items()}
