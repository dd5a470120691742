"""What a large gallery needs: retrieval, a cheap rescan, duplicates and a cluster."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image

import bovid_match as bm
from benchmarks.bench import COMMAND
from bovid_match.gallery import folder as folders
from bovid_match.gallery import index, store
from bovid_match.matcher.matcher import Matcher
from bovid_match.matching.dots import dots
from bovid_match.search.settings import Effort
from data_tools.render_herd import Plan, render_herd


@given(arrays(np.int8, (3, 67)), arrays(np.int8, (9, 67)))
def test_dots_are_exact(queries, rows):
    np.testing.assert_array_equal(dots(queries, rows), queries.astype(int) @ rows.T.astype(int))


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    folder = tmp_path_factory.mktemp("register")
    render_herd(folder, Plan(animals=80, photos=2, asked_every=4, family=4, height=160, seed=3))
    return folder


def first_in_full(matcher, photos, enrolled):
    found = matcher.method.search(matcher.views(photos), enrolled)
    return found.enrolled.animals[matcher.calibration.log_ratios(found.evidence).argmax()]


def test_retrieval_keeps_the_right_animal_among_look_alikes(register):
    matcher = Matcher(bm.Options(), effort=Effort(photos=16))
    enrolled = matcher.enrol((path.parent.name, path) for path in register.glob("gallery/*/*.jpg"))
    queries = sorted((register / "queries").iterdir())
    firsts = [
        first_in_full(matcher, sorted(own.iterdir()), enrolled) == own.name for own in queries
    ]
    assert np.mean(firsts) >= 0.9
    far = matcher.answer("", matcher.views(sorted(queries[0].iterdir())), enrolled, "0080")
    assert far.candidates[0].views[0].judge is not None


def test_opening_reads_no_photo_and_few_features(register, monkeypatch):
    bm.Gallery.open(register / "gallery").index()
    monkeypatch.setattr(folders, "_SETTLING_NS", 0)
    bm.Gallery.open(register / "gallery").index()
    crc, sizes = store.zlib.crc32, []
    monkeypatch.setattr(store.zlib, "crc32", lambda blob: (sizes.append(len(blob)), crc(blob))[1])
    monkeypatch.setattr(index, "attempted", None)
    assert (
        bm.Gallery.open(register / "gallery").identify(*register.glob("queries/0001/*")).animal
        == "0001"
    )
    assert 0 < sum(sizes) < os.path.getsize(register / "gallery/.bovid/index/features.sqlite") / 3


def test_a_large_gallery_sees_additions_and_overwrites(folder, views, monkeypatch):
    monkeypatch.setattr(folders, "_SETTLING_NS", 0)
    monkeypatch.setattr(folders, "_FEW_FOLDERS", 0)
    monkeypatch.setattr(folders, "_FOLDERS_IN_TURN", 0)
    gallery = bm.Gallery.open(folder)
    assert gallery.identify(*views(2)).animal == "0002"
    for name, source in zip(("1.jpg", "2.jpg"), views(7), strict=True):
        (folder / "0002" / name).write_bytes(source.read_bytes())
    assert gallery.identify(*views(2)).animal is None
    shutil.copytree(views(2)[0].parent, folder / "0001" / "later")
    assert gallery.identify(*views(2)).animal == "0001"


def test_duplicates_of_an_animal_and_of_a_photo(folder, views):
    gallery = bm.Gallery.open(folder)
    assert gallery.duplicates() == []
    gallery.enroll("again", views(2), force=True)
    shutil.copytree(folder / "0004", folder / "same file")
    (folder / "resaved").mkdir()
    with Image.open(folder / "0005/1.jpg") as image:
        image.resize((150, 250)).save(folder / "resaved/1.jpg", quality=60)
    assert [(pair.animals, pair.verdict, pair.same_photo) for pair in gallery.duplicates()] == [
        (("0004", "same file"), "match", True),
        (("0005", "resaved"), "match", True),
        (("0002", "again"), "match", False),
    ]


def test_duplicates_against_another_gallery(folder, views, tmp_path):
    claims = bm.Gallery.open(tmp_path / "claims", create=True)
    for name, number in (("claim 1", 3), ("claim 2", 7)):
        claims.enroll(name, views(number))
    assert [pair.animals for pair in claims.duplicates(against=folder)] == [("claim 1", "0003")]


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Port 8787")
def test_a_cluster_gives_the_local_answers_although_a_worker_is_killed(
    cluster, folder, views, tmp_path
):
    shutil.copytree(views(2)[0].parent, folder / "again")
    local = bm.Gallery.open(shutil.copytree(folder, tmp_path / "local"))
    remote = bm.Gallery.open(folder, scheduler=cluster.scheduler_address)
    rows = [f"{n},{views(n % 7 + 1)[0]}" for n in range(24)]
    (batch := tmp_path / "batch.csv").write_text(
        "\n".join(["query,photo_a", *rows, "lost,gone.jpg"])
    )

    assert remote.index() == local.index()
    assert remote.duplicates() == local.duplicates() != []
    card = views(2)[0].parent, views(7)[0], batch
    assert list(remote.scan(*card)) == list(local.scan(*card)) != []
    answers = remote.identify_batch(batch)
    first = next(answers)
    for worker in list(cluster.workers.values())[:1]:
        os.kill(worker.pid, 9)
    assert [first, *answers] == list(local.identify_batch(batch))


def test_a_scheduler_that_is_not_there(folder):
    with pytest.raises(bm.ClusterError, match="cannot reach"):
        bm.Gallery.open(folder, scheduler="nonsense://127.0.0.1:1").index()


def test_an_animal_that_retrieval_misses_is_still_found(register):
    def found(effort):
        matcher = Matcher(bm.Options("dense"), effort=effort)
        enrolled = matcher.enrol(
            (p.parent.name, p) for p in register.glob("gallery/00[0-3]*/*.jpg")
        )
        queries = sorted(register.glob("queries/00[0-3]*"))
        return sum(first_in_full(matcher, [q / "1_a.jpg"], enrolled) == q.name for q in queries)

    assert found(Effort(photos=2)) > found(Effort(photos=2, further=0))


def test_a_scheduler_that_dies_gets_one_line(folder, views, tmp_path):
    (batch := tmp_path / "batch.csv").write_text("query,photo_a\n" + f"1,{views(1)[0]}\n" * 9000)
    serve = """import distributed, time
cluster = distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
)
print(cluster.scheduler_address, flush=True)
time.sleep(120)"""
    ask = f"import bovid_match.cluster as c; c._WAIT = 3; {COMMAND}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", serve], **pipes) as scheduler:
        words = ["identify", "--batch", batch, "--gallery", folder, "--method", "embedding"]
        words += ["--scheduler", scheduler.stdout.readline().strip()]
        with subprocess.Popen([sys.executable, "-c", ask, *words], **pipes) as command:
            command.stdout.readline()
            scheduler.kill()
            errors = command.communicate(timeout=100)[1]
    assert (command.returncode, "Traceback" in errors) == (1, False), errors
    assert "Error: lost the Dask scheduler" in errors
