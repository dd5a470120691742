"""Answer queries from a gallery, with what its records say: attributes, earlier answers, the log."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovid_match.gallery import attributes
from bovid_match.gallery.audit import Audit
from bovid_match.matcher.result import Result
from bovid_match.results.answers import Candidate, Failure
from bovid_match.results.duplicate import Duplicate
from bovid_match.results.sighting import Sighting
from bovid_match.tables.batch import Row


def with_attributes[Listing: (Result, Sighting)](root: Path, found: Listing) -> Listing:
    rival = found.rival if isinstance(found, Result) else None
    known = attributes.read(root, (own.animal for own in (*found.candidates, rival) if own))

    def described(own: Candidate) -> Candidate:
        return replace(own, attributes=known.get(own.animal, {}))

    changes: dict[str, Any] = {"rival": described(rival)} if rival else {}
    return replace(found, candidates=tuple(map(described, found.candidates)), **changes)


def pairs_with_attributes(roots: tuple[Path, Path], pairs: Iterable[Duplicate]) -> list[Duplicate]:
    known = {root: attributes.read(root) for root in set(roots)}
    first, second = (known[root] for root in roots)
    return [
        replace(own, attributes=(first.get(own.animals[0], {}), second.get(own.animals[1], {})))
        for own in pairs
    ]


def of_rows(
    root: Path, rows: Sequence[Row], outcomes: Iterable[Result | Failure], audit: Audit
) -> Iterator[Result | Failure]:
    """In order, so that of two rows with one photo it is always the second that is flagged."""
    for outcome, row in zip(outcomes, rows, strict=True):
        if isinstance(outcome, Result):
            outcome = with_attributes(root, audit(outcome, None))
        yield replace(outcome, columns=row.columns)
