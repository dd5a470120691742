import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.bench import COMMAND

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def batch(tmp_path, views):
    for name, photo in zip("abc", [*views(2), views(7)[0]], strict=True):
        shutil.copy(photo, tmp_path / f"{name}.jpg")
    (tmp_path / "batch.csv").write_text(
        "query,photo_a,photo_b,animal\n=1+1,a.jpg,b.jpg,0002\nlost,gone.jpg,,0002\n3,c.jpg,,0002\n"
    )
    return tmp_path / "batch.csv"


def test_the_readme_example(run, tmp_path):
    copy = shutil.copytree(EXAMPLES, tmp_path / "examples")
    done = run("identify", *sorted(copy.glob("queries/0002/*")), "--gallery", copy / "gallery")
    assert done.exit_code == 0
    assert all(line.startswith("Compiling") for line in done.stderr.splitlines())
    assert done.stdout.splitlines()[0].endswith("1_a.jpg: match 0002")


def test_only_the_first_run_compiles_and_it_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    photo = EXAMPLES / "queries/0002/1_a.jpg"
    words = [
        sys.executable,
        "-c",
        COMMAND,
        "verify",
        photo,
        "--against",
        photo,
        "--method",
        "embedding",
    ]
    first, second = (
        subprocess.run(words, capture_output=True, text=True, check=True) for _ in range(2)
    )
    assert (first.stderr[:9], second.stderr, second.stdout) == ("Compiling", "", first.stdout)
    for pattern in ("*.nbc", "*.nbi"):  # as a power cut leaves them
        for path in tmp_path.rglob(pattern):
            path.write_bytes(b"")
        again, mended = (
            subprocess.run(words, capture_output=True, text=True, check=True) for _ in range(2)
        )
        assert (again.stdout, mended.stderr) == (first.stdout, "")


def test_json_carries_the_evidence(run, folder, views):
    [answer] = run(
        "identify", *views(2), "--gallery", folder, "--top", 2, "--format", "json"
    ).answers
    best, second = answer["candidates"]
    assert (answer["verdict"], answer["animal"], best["animal"]) == ("match", "0002", "0002")
    assert 1 > best["score"] >= answer["thresholds"]["match"] > second["score"] > 0
    assert best["photo"].startswith("0002/")
    assert all(view["inliers"] > 0 for view in best["views"])


@pytest.mark.parametrize("verb", ["identify", "verify"])
def test_a_batch_answers_the_rows_it_can_and_then_fails(run, folder, batch, verb):
    done = run(verb, "--batch", batch, "--gallery", folder, "--format", "json")
    first, lost, last = done.answers
    assert (done.exit_code, first["query"], first["animal"], last["animal"]) == (
        1,
        "=1+1",
        "0002",
        None,
    )
    assert lost == {
        "query": "lost",
        "error": f"{batch.parent / 'gone.jpg'}: no such file or directory",
    } | ({"columns": {"animal": "0002"}} if verb == "identify" else {})


def test_the_records_are_read_without_the_matcher(folder):
    code = f"import atexit, sys; atexit.register(lambda: print('numba' in sys.modules)); {COMMAND}"
    words = [sys.executable, "-c", code, "gallery", "list", "--gallery", folder]
    assert subprocess.check_output(words, text=True).split()[-1] == "False"


def test_csv_keeps_formulas_as_text(run, folder, batch):
    (folder / "0002").rename(folder / "@SUM(1)")
    done = run("identify", "--batch", batch, "--gallery", folder, "--format", "csv", "--top", 2)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["query"], row["rank"]) for row in rows[:3]] == [
        ("'=1+1", "1"),
        ("'=1+1", "2"),
        ("lost", ""),
    ]
    assert rows[0]["animal"] == rows[0]["candidate"] == rows[1]["animal"] == "'@SUM(1)"


def test_the_table_keeps_names_as_text(run, folder, views):
    (folder / "0002").rename(folder / "[red]%1B[2J%0A")
    assert r"match [red]\x1b[2J\x0a" in run("identify", *views(2), "--gallery", folder).stdout


@pytest.mark.parametrize(
    ("name", "flag"),
    [("table", "RE-SENT"), ("csv", ",0001/1.jpg,0001/1.jpg,"), ("json", '"resent": [{')],
)
def test_every_format_flags_a_resent_photo(run, folder, name, flag):
    assert (
        flag
        in run("identify", folder / "0001" / "1.jpg", "--gallery", folder, "--format", name).stdout
    )


def test_verify_against_photos(run, folder, views):
    against = [word for photo in (folder / "0002").iterdir() for word in ("--against", photo)]
    assert run("verify", *views(2), *against, "--format", "json").answers[0]["verdict"] == "match"


def test_a_bad_photo_gets_one_line(run, folder, tmp_path):
    (tmp_path / "cow.jpg").touch()
    done = run("identify", tmp_path / "cow.jpg", "--gallery", folder)
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr == f"Error: {tmp_path / 'cow.jpg'}: the file is empty\n"


@pytest.mark.parametrize(
    "words",
    [
        "identify",
        "identify a.jpg --batch b.csv",
        "identify a.jpg --top 0",
        "identify a.jpg --false-match-rate 1",
        "identify a.jpg --preset paper --method sift",
        "identify a.jpg --method gms --model m.onnx",
        "identify a.jpg --model m.onnx --model-mean red",
        "identify" + " a.jpg" * 33,
        "verify a.jpg",
        "verify a.jpg --animal 1 --against b.jpg",
    ],
)
def test_wrong_usage(run, folder, words):
    assert run(*words.split(), "--gallery", folder).exit_code == 2


def imported_by(*words):
    script = """import sys
from bovid_match.cli.main import main
main(standalone_mode=False)
print(*sys.modules)"""
    return set(subprocess.check_output([sys.executable, "-c", script, *words], text=True).split())


def test_heavy_libraries_load_only_when_used(folder, views):
    assert not imported_by("--help") & {"numpy", "cv2", "numba", "rich"}
    assert not imported_by("identify", *views(1), "--gallery", folder) & {
        "torch",
        "onnx",
        "scipy.optimize",
    }


def test_training_without_its_extra_says_what_to_install(run, folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "bovid_match.training.train", raising=False)
    done = run("train", folder, "--output", tmp_path / "m.onnx")
    assert done.exit_code == 1
    assert 'pip install ".[train]"' in done.stderr
