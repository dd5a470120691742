"""How long jobs report progress. The library draws nothing itself."""

from collections.abc import Iterable
from typing import Protocol


class Progress(Protocol):
    def __call__[Item](self, items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
        """Pass `items` through, showing how many of `total` have gone by."""


def silent[Item](items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    return items
