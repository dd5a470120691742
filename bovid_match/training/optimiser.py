"""Muon (Jordan et al., 2024) for a network's matrices, and AdamW for its other parameters.

PyTorch's own Muon takes no convolutions and works in bfloat16, which most processors emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the published coefficients, for five iterations
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_ADAM_STEP = 0.2  # the usual root mean square of an Adam step, so that one rate serves both


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        [group] = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonalise(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            weight.sub_(
                direction.view(weight.shape),
                alpha=group["lr"] * _ADAM_STEP * max(direction.shape) ** 0.5,
            )


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T.contiguous()
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def muon_and_adam(model: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    layers = [m for m in model.modules() if isinstance(m, nn.Linear | nn.Conv2d)]
    matrices = [layer.weight for layer in layers if min(layer.weight.shape[:2]) >= 8]
    others = [p for p in model.parameters() if all(p is not matrix for matrix in matrices)]
    return [Muon(matrices, rate), torch.optim.AdamW(others, rate, weight_decay=0, fused=True)]
