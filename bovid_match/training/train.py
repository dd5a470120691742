"""Train or fine-tune an embedding network on a folder with one subfolder for each animal."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from bovid_match import outputs, threads
from bovid_match.errors import OptionError, TrainingError
from bovid_match.evaluation.dataset import labelled_photos
from bovid_match.evaluation.pairs import cross_validated, draw_pairs
from bovid_match.features.embedding import Embedding, fingerprint
from bovid_match.options import Options
from bovid_match.photos.decode import load, resize
from bovid_match.photos.framing import Framer
from bovid_match.photos.quality import UNFRAMED
from bovid_match.progress import Progress, silent
from bovid_match.runtime import bundled, opened
from bovid_match.training.export import export_face_net, import_face_net
from bovid_match.training.loop import Run, best_device, fit
from bovid_match.training.losses import LOSSES
from bovid_match.training.networks import EMBEDDING_LENGTH, FaceNet
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.recipe import Recipe, recipe_for
from bovid_match.training.samples import Sample, augment

log = logging.getLogger(__name__)

MIN_ANIMALS = 6  # four to learn from and two to validate on
_STATISTICS_BATCHES = 40
_TUNING_SCALE = 16.0  # at the paper's 64, a trained network has almost no loss on a small herd
Animals = Mapping[str, Sequence[Sample]]


@dataclass(frozen=True)
class TrainingReport:
    """Pair accuracies are shares, on the validation animals, which were not trained on."""

    model: str
    animals: int
    photos: int
    validation_animals: int
    pair_accuracy_before: float
    pair_accuracy: float


def train(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    device: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> TrainingReport:
    """Write an ONNX model. `settings` are `preset` and the fields of `Recipe`.

    A run that is killed goes on from `output` + ".checkpoint" when it is started again.
    """
    recipe, output, where = recipe_for(**settings), Path(output), _device(device)
    try:
        outputs.checked(output, outputs.MODEL)
    except OptionError as error:
        raise TrainingError(str(error)) from error
    if most := threads.limit():
        torch.set_num_threads(most)
    torch.manual_seed(recipe.seed)
    base = (
        None if recipe.network else opened(recipe.model) if recipe.model else bundled("embedding")
    )
    net = (import_face_net(base) if base else FaceNet(str(recipe.network), recipe.side)).to(where)
    learning, validation = _split(_read(folder, net.side, recipe.crop), recipe)

    before = pair_accuracy(net, validation)
    checkpoint = output.with_name(output.name + ".checkpoint")
    learn(net, learning, recipe, checkpoint, progress)
    after = pair_accuracy(net, validation)
    if after < before:
        log.warning(
            "on the validation animals, this model is worse than the one that it started from"
        )
    export_face_net(
        net, output, [*(Embedding(base).trained_on if base else []), *map(fingerprint, learning)]
    )
    checkpoint.unlink()
    return TrainingReport(
        str(output), len(learning), sum(map(len, learning.values())), len(validation), before, after
    )


def learn(
    net: FaceNet, animals: Animals, recipe: Recipe, checkpoint: Path, progress: Progress = silent
) -> None:
    """Classify the animals with a margin loss; the class centres are thrown away afterwards."""
    samples = [sample for own in animals.values() for sample in own]
    labels = torch.tensor(
        [n for n, own in enumerate(animals.values()) for _ in own], device=net.places.device
    )
    tuning = recipe.network is None
    centres = torch.randn(len(animals), EMBEDDING_LENGTH, device=labels.device)
    if tuning:  # random centres would pull a trained network apart
        centres = torch.zeros_like(centres).index_add(0, labels, _embed(net, samples))
    parameters = nn.ParameterList([functional.normalize(centres)])
    model = nn.ModuleList([net, parameters])
    loss = replace(LOSSES[recipe.loss], scale=_TUNING_SCALE) if tuning else LOSSES[recipe.loss]
    size = min(recipe.batch_size, len(samples))
    batches = len(samples) // size

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        epoch, batch = divmod(step, batches)
        rows = np.random.default_rng([recipe.seed, epoch]).permutation(len(samples))[
            batch * size :
        ][:size]
        photos = [
            augment(samples[row], rng, net.side, recipe.flip and rng.random() < 0.5)[0]
            for row in rows
        ]
        net.train(not tuning)  # one herd's batch statistics would replace those of many
        return loss(net(net.batch(photos)), parameters[0], labels[rows])

    if recipe.sgd:
        optimisers: Sequence[torch.optim.Optimizer] = [
            torch.optim.SGD(
                model.parameters(), recipe.learning_rate, momentum=0.9, weight_decay=1e-4
            )
        ]
    else:
        optimisers = muon_and_adam(model, recipe.learning_rate)
    identity = hashlib.sha256(f"{recipe} {labels.tolist()}".encode())
    for sample in samples:
        identity.update(sample.pixels.tobytes())
    run = Run(
        recipe.steps(batches),
        checkpoint,
        identity.hexdigest(),
        recipe.seed,
        not recipe.sgd,
        progress,
    )
    fit(model, optimisers, loss_at, run)
    if not tuning:  # after a short run, the running batch statistics lag far behind the weights
        order = np.random.default_rng(recipe.seed).permutation(len(samples))
        groups = np.array_split(order, batches)[:_STATISTICS_BATCHES]
        update_bn((_inputs(net, [samples[row] for row in rows]) for rows in groups), net)


def pair_accuracy(net: FaceNet, animals: Animals, across: bool = False) -> float:
    """With `across`, each pair joins a sample that has a day and one that has none."""
    samples = [sample for own in animals.values() for sample in own]
    sides = [bool(sample.day) for sample in samples] if across else None
    pairs, same = draw_pairs([name for name, own in animals.items() for _ in own], sides)
    vectors = _embed(net, samples).cpu().numpy()
    return float((cross_validated(vectors[pairs].prod(axis=1).sum(axis=1), same) == same).mean())


@torch.no_grad()
def _embed(net: FaceNet, samples: Sequence[Sample]) -> Tensor:
    net.eval()
    parts = [net(_inputs(net, samples[i : i + 32])) for i in range(0, len(samples), 32)]
    return functional.normalize(torch.cat(parts))


def _inputs(net: FaceNet, samples: Sequence[Sample]) -> Tensor:
    return net.batch([resize(sample.pixels, (net.side, net.side)) for sample in samples])


def _device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or best_device()).device
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        raise OptionError(f"PyTorch cannot use the device {name}") from error


def _read(folder: str | os.PathLike[str], side: int, crop: bool) -> Animals:
    """The views that the model will be given when it is used."""
    framer = Framer.of(Options(crop=crop))

    def read(path: Path) -> Sample | None:
        view = framer.view(load(path))
        if {"blank", *UNFRAMED}.isdisjoint(view.flaws):
            return Sample.of(view.pixels, side)
        log.warning("left out: %s", view.advice)
        return None

    samples = {
        animal: list(filter(None, threads.each(read, paths)))
        for animal, paths in labelled_photos(folder).items()
    }
    animals = {animal: own for animal, own in samples.items() if len(own) > 1}
    for animal in sorted(samples.keys() - animals.keys()):
        log.warning("left out: %s has fewer than two photos to learn from", animal)
    if len(animals) < MIN_ANIMALS:
        raise TrainingError(
            f"too little to train on: it takes {MIN_ANIMALS} animal folders with two or more "
            f"different photos each, and {folder} has {len(animals)}"
        )
    return animals


def _split(animals: Animals, recipe: Recipe) -> tuple[Animals, Animals]:
    count = min(max(round(recipe.validation * len(animals)), 2), len(animals) - 2)
    apart = set(np.random.default_rng(recipe.seed).permutation(list(animals))[:count])
    return {a: s for a, s in animals.items() if a not in apart}, {
        a: s for a, s in animals.items() if a in apart
    }
