import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bovid_match as bm
from bovid_match.matcher.keys import key_for
from bovid_match.options import METHODS
from bovid_match.runtime import MODELS
from bovid_match.scoring import calibration_file

NEW_BRANCH = """
from dataclasses import dataclass
from bovid_match.features.thumbnail import THUMBNAILS
from bovid_match.search.branch import Branch

@dataclass(frozen=True)
class Shade(Branch):
    name, label, extractors = "shade", "Shade of coat", [THUMBNAILS]

    @classmethod
    def of(cls, options):
        return cls()

    def scan(self, search):
        theirs = search.enrolled.stack(THUMBNAILS).grey.mean(axis=(1, 2))
        return -abs([[view.grey.mean()] for view in search.views] - theirs)

BRANCH = Shade
"""
USE = """
import sys, bovid_match as bm
from bovid_match.matcher.matcher import Matcher
from bovid_match.scoring.calibration import Calibration, Scale
from bovid_match.scoring.fusion import CONTEXTS

matcher = Matcher(bm.Options(), Calibration(dict.fromkeys(CONTEXTS, Scale({"shade": 2}, 0)), 99))
result = matcher.answer("", matcher.views([sys.argv[1]]), matcher.enrol([("cow", sys.argv[2])]))
[best] = result.candidates
assert best.branches.shade == 2 * best.views[0].shade < 0
assert result.to_dict()["candidates"][0]["views"][0]["shade"] == best.views[0].shade
assert "Shade of coat" in result._repr_html_()
"""


def test_a_new_branch_takes_one_file_and_one_line(tmp_path, views):
    package = shutil.copytree(Path(bm.__file__).parent, tmp_path / "bovid_match")
    (package / "search/branches/shade.py").write_text(NEW_BRANCH)
    listing = package / "search/branches/__init__.py"
    listing.write_text(listing.read_text().replace('"inliers")', '"inliers", "shade")'))
    done = subprocess.run(
        [sys.executable, "-c", USE, *views(1)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("options", [*map(bm.Options, METHODS), bm.Options(preset="paper")])
def test_the_bundled_calibration_is_for_todays_models_and_settings(options):
    """If not, run data_tools.fit_calibration."""
    assert key_for(options) in calibration_file.read(MODELS / calibration_file.FILE_NAME)
