import csv
import io
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import bovid_match as bm
from bovid_match.evaluation.dataset import read_dataset
from bovid_match.features.orb import SmallOrb
from bovid_match.photos.decode import encoded, load


@pytest.fixture
def table(herd):
    rows = [
        {"image_id": n, "identity": int(path.parent.name), "path": path, "date": day, "split": side}
        for folder, day, side in (
            ("queries", "2026-04-01", "train"),
            ("gallery", "2026-03-01", "test"),
        )
        for n, path in enumerate(sorted(herd.glob(f"{folder}/000[1-4]/*")))
    ]
    return pd.DataFrame(rows).astype({"date": "datetime64[ns]"})


def enrolled_from(dataset):
    return Counter(path.parts[-3] for _, path in dataset.gallery_photos)


def test_the_splits(table):
    assert (read_dataset(table).split, enrolled_from(read_dataset(table))) == (
        "day",
        {"gallery": 8},
    )
    assert enrolled_from(read_dataset(table.drop(columns="date"))) == {"queries": 8}
    plain = table[["identity", "path"]]
    assert len(enrolled_from(read_dataset(plain))) == 2
    assert read_dataset(plain).queries == read_dataset(plain[::-1], "random").queries
    assert len(read_dataset(table, views=1).all_queries()) == 8
    with pytest.raises(bm.GalleryError, match="photos from two days"):
        read_dataset(plain, "day")


def test_photos_of_nobody_are_not_one_animal(table, caplog):
    table["identity"] = table["identity"].map({1: "a", 2: "b", 3: "unknown", 4: "unknown"})
    assert list(read_dataset(table).gallery) == ["a", "b"]
    assert "8 photos with no identity" in caplog.text


def test_dated_folders(table, tmp_path):
    for own in table.itertuples():
        (day := tmp_path / str(own.identity) / f"{own.date:%Y-%m-%d}").mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(own.path, day)
    dataset = read_dataset(tmp_path)
    assert {path.parent.name for _, path in dataset.gallery_photos} == {"2026-03-01"}


@pytest.mark.parametrize(
    ("column", "cell"), [("date", "01/02/2026"), ("bbox", "0.1 0.1 0.5 0.5"), ("split", "dev")]
)
def test_an_ambiguous_cell_is_named(table, column, cell):
    with pytest.raises(bm.BatchError, match=f"line 2 has the {column} {cell}"):
        read_dataset(table.assign(**{column: cell}))


def test_two_animals_in_each_photo(herd, views, tmp_path, run):
    lines = ["identity;path;bbox;split"]
    for split, pair in (
        ("train", [herd / f"gallery/000{n}/1.jpg" for n in (2, 4)]),
        ("test", [views(n)[0] for n in (2, 4)]),
    ):
        (tmp_path / f"{split}.jpg").write_bytes(encoded(np.hstack([load(p).pixels for p in pair])))
        lines += [
            f"{name};{split}.jpg;[{x}, 0, 192, 320];{split}" for name, x in (("a", 0), ("b", 192))
        ]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    rows = csv.DictReader(
        io.StringIO(run("evaluate", tmp_path / "table.csv", "--format", "csv").stdout)
    )
    assert [(own["split"], own["first"], own["rank"]) for own in rows] == [
        ("given", "a", "1"),
        ("given", "b", "1"),
    ]


def test_outside_scores_are_measured_as_ours_are(table, tmp_path, run):
    table.to_csv(tmp_path / "table.csv", index=False)
    run("embed", *table["path"], "--output", tmp_path / "vectors.npz")
    words = "--scores", tmp_path / "vectors.npz", "--method", "embedding", "--format", "json"
    theirs, ours = run("evaluate", tmp_path / "table.csv", *words).answers
    assert [own["first"] for own in theirs["queries"]] == [own["first"] for own in ours["queries"]]
    assert (theirs["method"], "found" in theirs["identification"]) == ("outside", False)

    same = np.equal.outer(*[table["identity"].to_numpy()] * 2).astype(float)
    for scores, split, rank1 in ((same, None, 1), (same[8:, :8], "given", 1), (0 * same, None, 0)):
        assert bm.evaluate(table, scores=scores, split=split).identification["rank1"].value == rank1
    with pytest.raises(bm.OptionError, match="must be 16 x 16"):
        bm.evaluate(table, scores=same[8:, :8])


@pytest.mark.parametrize("method", ["hybrid", "dense", "embedding", "gms"])
def test_a_score_depends_on_its_two_photos_alone(herd, views, method):
    asked, references = [views(n)[0] for n in (2, 4)], sorted(herd.glob("gallery/000[124]/1.jpg"))
    scores = bm.similarity(asked, references, method=method)
    assert scores.argmax(axis=1).tolist() == [1, 2]
    assert bm.similarity(asked[1:], references[2:], method=method) == pytest.approx(scores[1, 2])
    if method == "embedding":
        assert scores == pytest.approx(bm.embed(asked) @ bm.embed(references).T, abs=0.01)


def test_each_photo_is_extracted_once(herd, monkeypatch):
    photos, extract, seen = sorted(herd.glob("gallery/*/1.jpg")), SmallOrb.extract, []
    monkeypatch.setattr(
        SmallOrb, "extract", lambda self, photo: seen.append(photo.name) or extract(self, photo)
    )
    assert bm.similarity(photos[:4], photos[2:]).shape == (4, 4)
    assert sorted(seen) == list(map(str, photos))
    assert (bm.similarity([], photos[:1]).shape, bm.embed([]).shape) == ((0, 1), (0, 512))


def test_evaluate_does_not_extract_a_photo_for_each_of_its_pairs(herd, monkeypatch):
    extract, seen = SmallOrb.extract, Counter()
    monkeypatch.setattr(
        SmallOrb, "extract", lambda self, photo: seen.update([photo.name]) or extract(self, photo)
    )
    monkeypatch.setenv("BOVID_THREADS", "1")  # two threads may start on one photo together
    found = bm.evaluate(herd)
    assert found.counts["pairs"] > 2 * len(seen)
    assert max(seen.values()) == 3  # to identify, and once for each side of a pair


def test_the_cattle_papers_ablations(folder, views):
    def count(**options):
        return int(
            bm.similarity(views(2)[:1], [folder / "0002/1.jpg"], preset="paper", **options).item()
        )

    pair = bm.match_pair(views(2)[0], folder / "0002/1.jpg", keypoints=3000)
    assert count(keypoints=3000) == pair.inliers
    assert count(keypoints=3000, ransac=False) == pair.gms_mask.sum()
    assert count(keypoints=3000, ransac=False, gms=False) == (pair.distance < 50).sum()
    result = bm.Gallery.open(folder).identify(*views(2), method="gms", keypoints=3000, ransac=False)
    assert (result.candidates[0].animal, result.reason_code) == ("0002", "uncalibrated")
    with pytest.raises(bm.OptionError, match="only to the method gms"):
        bm.Options(gms=False)
