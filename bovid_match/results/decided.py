"""A person's decision, as answers and duplicates carry it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Decided:
    """What a person decided, and perhaps for which `animal`."""

    decision: str
    animal: str | None
    by: str | None
    note: str | None
    time: str
