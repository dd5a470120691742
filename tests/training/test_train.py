import shutil
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image

import bovid_match as bm
from benchmarks.accuracy import identifying
from bovid_match.evaluation.dataset import read_dataset
from bovid_match.features.keypoints import KEPT, Keypoints
from bovid_match.photos.decode import load, resize
from bovid_match.runtime import MODELS, Network
from bovid_match.training import loop
from bovid_match.training.keypoint_net import KeypointNet
from bovid_match.training.recipe import recipe_for
from data_tools import train_folds, train_keypoints, train_models
from data_tools.herds import FOLDS, train_animals
from data_tools.render_herd import Plan, render_herd
from data_tools.synthetic.yard import pasted, yard

TINY = {"network": "sheepfacenet", "side": 32, "epochs": 2, "batch_size": 4, "device": "cpu"}


def test_train_a_tiny_model_and_identify_with_it(run, folder, views, tmp_path):
    model = tmp_path / "tiny.onnx"
    done = run(
        "train",
        folder,
        "--output",
        model,
        "--preset",
        "paper",
        "--side",
        32,
        "--epochs",
        2,
        "--format",
        "json",
    )
    assert (done.answers[0]["animals"], done.answers[0]["validation_animals"]) == (4, 2)
    assert [path.name for path in tmp_path.glob("tiny*")] == ["tiny.onnx"]
    assert bm.Gallery.open(folder).identify(*views(2), model=model).animal == "0002"


def test_a_network_from_nothing_learns_to_tell_new_photos_apart(tmp_path):
    render_herd(tmp_path, Plan(animals=10, photos=8, queries=3, height=100, change=0.5))

    def rank1(name, **recipe):
        model = bm.train(tmp_path / "gallery", tmp_path / name, **TINY | recipe, crop=False).model
        return identifying(read_dataset(tmp_path), method="embedding", model=model, crop=False)[
            "rank1"
        ]

    untrained = rank1("untrained.onnx", epochs=1, learning_rate=1e-9)
    trained = rank1("trained.onnx", epochs=25, batch_size=16)
    print(untrained, trained)
    assert trained >= max(untrained + 15, 70)


def test_fine_tuning_starts_from_the_bundled_model(tmp_path):
    render_herd(tmp_path, Plan(animals=12, photos=4, queries=0, height=100, change=0.4))
    report = bm.train(tmp_path / "gallery", tmp_path / "m.onnx", epochs=1, validation=0.5)
    assert min(report.pair_accuracy_before, report.pair_accuracy) > 0.85
    with pytest.raises(bm.GalleryError, match="did not train on, and there are 6"):
        bm.Gallery.open(tmp_path / "gallery").calibrate(method="embedding", model=report.model)


@pytest.mark.parametrize(
    ("epochs", "batches", "steps"), [(None, 2, 128), (None, 50, 400), (3, 2, 6)]
)
def test_a_small_herd_gets_more_epochs_unless_they_are_given(epochs, batches, steps):
    assert recipe_for(epochs=epochs).steps(batches) == steps


def test_it_learns_from_the_heads_that_it_will_be_given(folder, tmp_path, monkeypatch):
    for path in folder.glob("*/*.jpg"):
        place = yard(np.random.default_rng(0)) * np.array([0, 1, 0], np.uint8)
        Image.fromarray(pasted(place, load(path).pixels, (90, 200, 282, 520))).save(path)
    taught = []
    monkeypatch.setattr(
        "bovid_match.training.train.learn",
        lambda net, animals, recipe, checkpoint, progress: (
            taught.extend(animals.values()),
            checkpoint.touch(),
        ),
    )
    bm.train(folder, tmp_path / "m.onnx", **TINY)
    assert min((sample.pixels[..., 0] > 5).mean() for own in taught for sample in own) > 0.8


def test_a_killed_run_resumes_to_the_same_model(folder, tmp_path, monkeypatch):
    def killed(items, total, label):
        yield from islice(items, 3)
        raise KeyboardInterrupt

    def counted(items, total, label):
        assert total == 1
        return items

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        bm.train(folder, tmp_path / "resumed.onnx", progress=killed, **TINY)
    with pytest.raises(bm.TrainingError, match="other photos or options"):
        bm.train(folder, tmp_path / "resumed.onnx", loss="cosface", **TINY)
    bm.train(folder, tmp_path / "resumed.onnx", progress=counted, **TINY)
    bm.train(folder, tmp_path / "straight.onnx", **TINY)
    assert (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "straight.onnx").read_bytes()


def test_too_little_data_and_an_existing_output_are_refused(folder, tmp_path):
    shutil.rmtree(folder / "0001")
    with pytest.raises(bm.TrainingError, match=r"takes 6 animal folders .* has 5"):
        bm.train(folder, tmp_path / "m.onnx", **TINY)
    with pytest.raises(bm.TrainingError, match="exists already"):
        bm.train(folder, folder / "0002" / "1.jpg", **TINY)


def test_the_bundled_models_can_be_rebuilt(data, tmp_path):
    words = [str(data), "--licensed-only", "--budget", "0.002", "--output", str(tmp_path)]
    assert CliRunner().invoke(train_models.main, words, catch_exceptions=False).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "dense.onnx",
        "embedding.onnx",
        "judge.onnx",
    ]


def test_each_animal_is_held_out_from_exactly_one_fold(tmp_path):
    photos = [tmp_path / "herd/train" / f"{n:02}/0.jpg" for n in range(19)]
    for photo in photos:
        photo.parent.mkdir(parents=True)
        photo.touch()
    holders = Counter()
    for fold in range(len(FOLDS)):
        taught, apart = (train_animals(tmp_path, "herd", held, fold) for held in (False, True))
        assert sorted(taught + apart) == [[photo] for photo in photos]
        holders.update(photo for [photo] in apart)
    assert holders == Counter(photos)


def test_a_fold_is_a_whole_folder_of_models(data, tmp_path, folder, views, monkeypatch):
    words = [data, data.parent / "models/edgepoint2-e64.onnx", tmp_path / "folds", "--only", 2]
    words += ["--licensed-only", "--budget", 0.001]
    done = CliRunner().invoke(train_folds.main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0
    monkeypatch.setenv("BOVID_MODELS", str(tmp_path / "folds/2"))
    assert bm.Gallery.open(folder).identify(*views(2)).reason_code == "uncalibrated"


def test_the_keypoint_network_starts_as_the_published_one_and_can_be_rebuilt(data, tmp_path, views):
    published = data.parent / "models" / "edgepoint2-e64.onnx"
    net, grey = KeypointNet().eval(), resize(load(views(1)[0]).grey, (96, 96))[None, None]
    net.load(published)
    descriptors, scores = (own.detach().numpy() for own in net(torch.from_numpy(grey).float()))
    theirs = Network(published).run(grey / np.float32(255))
    np.testing.assert_allclose(descriptors[..., :64], theirs[0].transpose(0, 2, 3, 1), atol=1e-3)
    np.testing.assert_allclose(scores, theirs[1][:, 0], atol=1e-2)

    shutil.copy(MODELS / "dense.onnx", tmp_path)
    words = [data, published, "--licensed-only", "--steps", 2, "--output", tmp_path]
    done = CliRunner().invoke(train_keypoints.main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0
    rebuilt = Keypoints(Network(tmp_path / "keypoints.onnx")).extract(load(views(1)[0]))
    assert len(np.unique(rebuilt.descriptors, axis=0)) == KEPT
