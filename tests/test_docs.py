"""Run each page's `python` and `sh` blocks, among the files that examples/README.md describes."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL.Image import Image

import bovid_match as bm
from benchmarks.bench import COMMAND
from benchmarks.serving import serving
from data_tools.render_herd import Plan, render_herd

ROOT = Path(__file__).parent.parent
PAGES = sorted((ROOT / "docs").glob("*.md"))
USUAL_ADDRESS = "http://127.0.0.1:8000/"


def examples(language):
    found = {
        p.name: "".join(re.findall(f"```{language}\n(.*?)```", p.read_text("utf-8"), re.S))
        for p in PAGES
    }
    readme = re.findall(
        f"code-block:: {language}\n(.*?)\n(?=\\S)", (ROOT / "README.rst").read_text("utf-8"), re.S
    )
    found["README.rst"] = textwrap.dedent("".join(readme))
    return [pytest.param(code, id=name) for name, code in found.items() if code]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for source, name in (("gallery", "herd"), ("queries", "claims"), ("queries/0006", "new")):
        shutil.copytree(
            ROOT / "examples" / source, tmp_path / name, ignore=shutil.ignore_patterns(".*")
        )
    for view in "ab":
        shutil.copy(ROOT / f"examples/queries/0002/1_{view}.jpg", tmp_path / f"{view}.jpg")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", examples("python"))
def test_python(code):
    names = {}
    exec(code, names)
    assert (
        names["found"].method == "outside"
        if "evaluate(" in code
        else names["result"].animal == "0002"
    )


@pytest.mark.parametrize("code", examples("sh"))
def test_commands(code, tmp_path):
    if "bovid-match train" in code:
        pytest.importorskip("torch")
        render_herd(tmp_path / "more", Plan(animals=3, photos=2, seed=5))
        for animal in (tmp_path / "more/gallery").iterdir():
            animal.rename(tmp_path / "herd" / f"more {animal.name}")
    with ExitStack() as stack:
        if USUAL_ADDRESS in code:
            if not shutil.which("curl"):
                pytest.skip("needs curl")
            code = code.replace(USUAL_ADDRESS, stack.enter_context(serving("herd"))[0])
        setup = f"python() {{ '{sys.executable}' \"$@\"; }}\n"
        setup += f"bovid-match() {{ python -c '{COMMAND}' \"$@\"; }}\n"
        environment = os.environ | {"PYTHONPATH": str(ROOT), "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            ["bash", "-ec", setup + code], capture_output=True, text=True, env=environment
        )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_help_can_show_the_signature_of_every_public_call():
    public = [getattr(bm, name) for name in bm.__all__]
    classes = filter(inspect.isclass, public)
    members = [own for kind in classes for name, own in inspect.getmembers(kind) if name[0] != "_"]
    signatures = {
        own: inspect.signature(own) for own in public + members if inspect.isfunction(own)
    }
    assert signatures[bm.Result.draw].return_annotation is Image
