"""The network that looks at two overlaid photos and says whether their markings are the same."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bovid_match.training.dense_net import Edges, layer


class JudgeNet(nn.Module):
    """Each place votes for or against, from a patch too small to recognise an animal by."""

    def __init__(self) -> None:
        super().__init__()
        self.edges = Edges()
        self.vote = nn.Sequential(
            layer(24, 32, 2, 2),
            layer(32, 32),
            layer(32, 48, 2, 2),
            layer(48, 48),
            layer(48, 48),
            nn.Conv2d(48, 2, 1),
        )

    def forward(self, overlays: Tensor) -> Tensor:
        """Map (n, 3, h, w) overlays to (n,) log odds that each shows one animal."""
        return self.pool(*self.votes(overlays))

    def votes(self, overlays: Tensor) -> tuple[Tensor, Tensor]:
        """The log odds at each place, and the weight of its say."""
        first, second, reached = overlays.split(1, dim=1)
        a, b, reached = self.edges(first), self.edges(second), functional.avg_pool2d(reached, 2)
        inputs = torch.cat([a * reached, b * reached, 2 * (a - b).abs() * reached], dim=1)
        odds, say = self.vote(inputs.contiguous(memory_format=torch.channels_last)).unbind(1)
        return odds.flatten(1), (say.sigmoid() * functional.avg_pool2d(reached, 4)[:, 0]).flatten(1)

    @staticmethod
    def pool(odds: Tensor, say: Tensor) -> Tensor:
        """A weighted mean, drawn towards 0 when few places have anything to say."""
        return 4 * (odds * say).sum(1) / (say.sum(1) + 8)
