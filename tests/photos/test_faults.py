"""The synthetic example 0002, in files that are sound but awkward.

The AV1 clip is kept as a file because, run as root, its encoder makes the process real-time.
"""

import shutil
from pathlib import Path

import pytest

import bovid_match as bm

FILES = sorted(Path(__file__).with_name("faults").iterdir())
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def gallery(tmp_path):
    return bm.Gallery.open(shutil.copytree(EXAMPLES / "gallery", tmp_path / "herd"))


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.name)
def test_it_is_identified_and_enrolled(gallery, file, caplog):
    assert gallery.identify(file).animal == "0002"
    gallery.remove("0002")
    gallery.enroll("again", [file])
    assert gallery.identify(EXAMPLES / "queries/0002/1_b.jpg").candidates[0].animal == "again"
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
