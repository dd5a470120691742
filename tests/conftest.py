import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from bovid_match.cli.main import main
from data_tools.render_herd import Plan, render_herd

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The real photos, which are not part of the project."""
    if not os.environ.get("BOVID_DATA"):
        pytest.skip("set BOVID_DATA to the folder of real photos")
    return Path(os.environ["BOVID_DATA"])


@pytest.fixture(scope="session")
def herd(tmp_path_factory):
    """Synthetic animals 0001 to 0006 with two photos each, and the stranger 0007. Read only."""
    folder = tmp_path_factory.mktemp("herd")
    render_herd(folder, Plan(animals=6, photos=2, strangers=1, change=0.4))
    return folder


@pytest.fixture
def folder(herd, tmp_path):
    """A gallery of the herd that a test may change."""
    return shutil.copytree(herd / "gallery", tmp_path / "gallery")


@pytest.fixture
def views(herd):
    return lambda number: [herd / "queries" / f"{number:04}" / f"1_{view}.jpg" for view in "ab"]


@pytest.fixture
def run():
    """Run the command. `answers` holds its JSON lines."""

    def run(*words):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        result.answers = [
            json.loads(line) for line in result.stdout.splitlines() if "json" in words
        ]
        return result

    return run
