import hashlib
import re
import shutil

import numpy as np

import bovid_match as bm

HOSTILE = "<img src=x onerror=alert(1)>"


def test_a_report_stands_alone_and_names_stay_text(run, folder, views, tmp_path):
    bm.Gallery.open(folder).rename("0002", HOSTILE)
    run("identify", *views(2), "--gallery", folder, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "This is &lt;img src=x" in page
    assert HOSTILE not in page
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:image"}
    assert hashlib.sha256(views(2)[0].read_bytes()).hexdigest() in page
    assert "at most 1%" in page


def test_a_batch_report_puts_reviews_first(run, folder, views, tmp_path):
    rows = [f"good,{views(2)[0]},0002", "lost,gone.jpg,0002", f"copy,{folder / '0002/1.jpg'},0002"]
    (tmp_path / "b.csv").write_text("\n".join(["query,photo_a,animal", *rows]))
    done = run(
        "verify",
        "--batch",
        tmp_path / "b.csv",
        "--gallery",
        folder,
        "--report",
        tmp_path / "r.html",
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (done.exit_code, re.findall(">(good|lost|copy)</td>", page)) == (
        1,
        ["copy", "lost", "good"],
    )
    assert re.findall(r'class="case (\w+)', page) == ["review", "match"]


def test_reports_of_duplicates_and_of_an_evaluation(
    run, folder, herd, views, tmp_path, monkeypatch
):
    shutil.copytree(views(2)[0].parent, folder / "again")
    run("duplicates", "--gallery", folder, "--report", tmp_path / "d.html")
    assert "0002 and again are one animal" in (tmp_path / "d.html").read_text("utf-8")
    monkeypatch.setattr("bovid_match.evaluation.pairs.MAX_PAIRS", 20)
    mislabelled = shutil.copytree(herd, tmp_path / "set")
    (mislabelled / "queries/0001").rename(mislabelled / "queries/0009")
    run("evaluate", mislabelled, "--report", tmp_path / "e.html")
    page = (tmp_path / "e.html").read_text("utf-8")
    assert (page.count("<svg"), "Really 0009, not enrolled" in page) == (3, True)


def test_python_results_draw_themselves(folder, views):
    gallery = bm.Gallery.open(folder)
    result = gallery.identify(*views(2))
    amber = (np.asarray(result.draw()) == (255, 190, 0)).all(axis=2).sum()
    assert (
        amber
        > (np.asarray(gallery.identify(*views(2), method="dense").draw()) == (255, 190, 0))
        .all(axis=2)
        .sum()
    )
    assert "This is 0002" in result._repr_html_()
    assert gallery.identify(np.zeros((99, 99, 3), np.uint8)).draw().size == (340, 340)
    gallery.remove("0002")
    assert "has changed since it was compared" in result._repr_html_()
