"""Muon (Jordan et al., 2024) for a network's matrices, and AdamW for its other parameters.

PyTorch's own Muon takes no convolutions and works only in bfloat16, which most processors emulate.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the published coefficients, for five iterations
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_ADAM_STEP = 0.2  # the usual root mean square of an Adam step, so that one rate serves both


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float, precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": rate})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        [group] = self.param_groups
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            ahead = torch.stack([self._look_ahead(weight) for weight in weights])
            directions = _orthogonalise(ahead.to(self._precision))
            rate = group["lr"] * _ADAM_STEP * max(directions.shape[1:]) ** 0.5
            for weight, direction in zip(weights, directions, strict=True):
                weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weight.sub_(direction.reshape(weight.shape), alpha=rate)

    def _look_ahead(self, weight: Tensor) -> Tensor:
        """Nesterov's momentum, as a matrix."""
        assert weight.grad is not None
        if not (state := self.state[weight]):
            state["momentum"] = torch.zeros_like(weight)
        state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
        return weight.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)


def _orthogonalise(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).contiguous()
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


def muon_and_adam(
    model: nn.Module, rate: float, precision: torch.dtype = torch.float32
) -> list[torch.optim.Optimizer]:
    layers = [m for m in model.modules() if isinstance(m, nn.Linear | nn.Conv2d)]
    matrices = [layer.weight for layer in layers if min(layer.weight.shape[:2]) >= 8]
    others = [p for p in model.parameters() if all(p is not matrix for matrix in matrices)]
    return [
        Muon(matrices, rate, precision),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    ]
