import math

import pytest
import torch

from bovid_match.training.losses import LOSSES, contrastive_loss
from bovid_match.training.recipe import LOSS_NAMES

# The true animal's logit and any other's, before the scale of 64, from the paper's equations.
LOGITS = {
    "sphereface": (lambda t: math.cos(1.35 * t), math.cos),
    "cosface": (lambda t: math.cos(t) - 0.4, math.cos),
    "arcface": (lambda t: math.cos(t + 0.5), math.cos),
    "li-arcface": (
        lambda t: (math.pi - 2 * (t + 0.45)) / math.pi,
        lambda t: (math.pi - 2 * t) / math.pi,
    ),
}


def at(*angles):
    return torch.tensor([[math.cos(angle), math.sin(angle)] for angle in angles])


@pytest.mark.parametrize("name", LOSS_NAMES)
@pytest.mark.parametrize("angle", [0.3, 0.9, 2.0, 3.0])
def test_each_loss_equals_its_equation(name, angle):
    true, other = LOGITS[name]
    expected = math.log(1 + sum(math.exp(64 * (other(t) - true(angle))) for t in (0.8, 1.2)))
    found = LOSSES[name](3 * at(0), 5 * at(0.8, angle, -1.2), torch.tensor([1]))
    assert found.item() == pytest.approx(expected, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("name", LOSS_NAMES)
@pytest.mark.parametrize("x", [1.0, -1.0], ids=["0", "pi"])
def test_gradients_are_finite_at_angles_0_and_pi(name, x):
    embedding = torch.tensor([[x, 0.0]], requires_grad=True)
    centres = torch.tensor([[1.0, 0], [-1, 0], [0.9, 0.1]], requires_grad=True)
    LOSSES[name](embedding, centres, torch.tensor([0])).backward()
    assert embedding.grad.isfinite().all()
    assert centres.grad.isfinite().all()


def test_li_arcface_keeps_its_slope_near_pi():
    embedding = at(3.0).requires_grad_()
    LOSSES["li-arcface"](embedding, at(0, 3.5), torch.tensor([0])).backward()
    assert embedding.grad.norm() == pytest.approx(2 * 64 * 2 / math.pi, rel=1e-3)


def test_contrastive_loss_equals_its_equation():
    expected = math.log(1 + 2 * math.exp((math.cos(0.3) - 1) / 0.08))
    assert contrastive_loss(at(0, 0, 0.3, 0.3)).item() == pytest.approx(expected, rel=1e-4)
