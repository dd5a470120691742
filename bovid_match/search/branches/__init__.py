"""The branches of the cascade. To add one, write its file, name it here, and refit the calibration.

They run in this order, so one may use what an earlier one found. The first one leads: it has a
value for every photo, and decides which photo stands for an animal.
"""

from importlib import import_module

from bovid_match.search.branch import Branch

_FILES = ("dense", "judge", "embedding", "keypoints", "attraction", "inliers")

BRANCHES: tuple[type[Branch], ...] = tuple(
    import_module(f"{__name__}.{name}").BRANCH for name in _FILES
)
