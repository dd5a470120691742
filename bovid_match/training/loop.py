"""The training loop that every network shares: schedule, progress and checkpoints."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from bovid_match.errors import TrainingError
from bovid_match.progress import Progress, silent

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 30.0
_RAMP = 0.04  # share of the steps over which the rate rises


@dataclass(frozen=True)
class Run:
    """`identity` describes the data and the recipe; a checkpoint resumes only the same run."""

    steps: int
    checkpoint: Path
    identity: str
    seed: int = 0
    decay: bool = True
    progress: Progress = silent


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fit(
    model: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    loss_at: Callable[[int, np.random.Generator], Tensor],
    run: Run,
) -> None:
    """Minimise `loss_at(step, rng)`. Each step has its own seed, so resuming changes nothing."""
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimisers]
    model.train().to(memory_format=torch.channels_last)
    first, saved = _resume(parts, run), time.monotonic()
    for step in run.progress(range(first, run.steps), run.steps - first, "Training"):
        torch.manual_seed(run.seed * run.steps + step)
        loss = loss_at(step, np.random.default_rng([run.seed, step]))
        if not loss.isfinite():
            raise TrainingError(f"training diverged at step {step}: lower the learning rate")
        model.zero_grad()
        loss.backward()
        share = (
            min((step + 1) / (_RAMP * run.steps), 1.25 * (1 - step / run.steps), 1)
            if run.decay
            else 1
        )
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step == run.steps - 1:
            partial = run.checkpoint.with_suffix(".partial")
            states = [part.state_dict() for part in parts]
            torch.save({"identity": run.identity, "done": step + 1, "states": states}, partial)
            partial.replace(run.checkpoint)
            log.debug("step %d of %d: loss %.3f", step + 1, run.steps, loss.item())
            saved = time.monotonic()
    model.eval()


def _resume(parts: Sequence[nn.Module | torch.optim.Optimizer], run: Run) -> int:
    if not run.checkpoint.exists():
        return 0
    try:
        saved = torch.load(run.checkpoint, "cpu", weights_only=True)
    except Exception as error:  # a damaged file can raise nearly anything
        raise TrainingError(f"{run.checkpoint} is damaged: delete it to start again") from error
    if saved["identity"] != run.identity:
        raise TrainingError(
            f"{run.checkpoint} is from other photos or options: delete it to start again"
        )
    for part, state in zip(parts, saved["states"], strict=True):
        part.load_state_dict(state)
    log.info("resuming after step %d of %d", saved["done"], run.steps)
    return int(saved["done"])
