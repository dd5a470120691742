"""Tell from the headings what each column is for."""

import re
from collections.abc import Iterable, Mapping, Sequence

from bovid_match.errors import OptionError
from bovid_match.tables.table import Table

Columns = Mapping[str, str | Sequence[str]]  # the headings that a user has given for each role

_NUMBER = "(_?(id|no|nr|num|number))?"
_PICTURE = "(photo(graph)?|image|picture|pic|img|video|clip|file_?name|file|path)s?"
_OF_THE_ANIMAL = (
    "(face|head|muzzle|nose|front|left|right|side|back|body|coat|view|animal|cow|sheep|goat|claim"
    rf"|first|second|main|name|\d+|[a-z]|{_PICTURE})"
)
# The first pattern that some heading fits decides. An "owner photo" or a "tag photo" fits none.
_PATTERNS = {
    "animal": (
        "animal",
        "identity",
        f"((claimed|insured)_)?(animal|cow|cattle|sheep|goat|livestock)(_?tag)?{_NUMBER}"
        f"|(ear_?)?tag{_NUMBER}",
        "id|rfid|eid",
    ),
    "query": ("query", f"(query|claim|case)(_?(ref|reference))?{_NUMBER}", "ref|reference"),
    "photo": (rf"photo.*|({_OF_THE_ANIMAL}_)*{_PICTURE}\d*(_{_OF_THE_ANIMAL})*",),
    "box": (r"(head_)?box(es|_[a-z]|_?\d+)?",),
    "bbox": ("bbox",),
    "date": ("date", "day|date_?time|timestamp|taken|date_taken"),
    "split": ("split", "original_split"),
}


def folded(heading: str) -> str:
    """Its words in lower case, joined by underscores."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


class Roles:
    """The `needed` roles and the `optional` ones, with the headings that the user has `given`."""

    def __init__(
        self, needed: Sequence[str], optional: Sequence[str], given: Columns | None
    ) -> None:
        self._needed, self._known = needed, [*needed, *optional]
        self._given: dict[str, list[str]] = {}
        for name, headings in (given or {}).items():
            role = re.sub(r"(?<=photo)(s|_[a-z]|_?\d+)$|(?<=box)_[a-z]$", "", folded(name))
            role = {"identity": "animal", "path": "photo"}.get(role, role)
            if role not in self._known:
                raise OptionError(
                    f"a column's role here is one of {', '.join(self._known)}, not {name!r}"
                )
            self._given.setdefault(role, []).extend(
                [headings] if isinstance(headings, str) else headings
            )

    def rate(self, headings: list[str]) -> tuple[list[str], int]:
        """The roles that these headings lack, and how many of the known ones they have."""
        names, present = (
            set(map(folded, headings)),
            [r for r in self._known if self.all_of(r, headings)],
        )
        absent = [role for role, own in self._given.items() if not names >= set(map(folded, own))]
        absent += [role for role in self._needed if role not in (*present, *absent)]
        return absent, len(present)

    def is_given(self, role: str) -> bool:
        return role in self._given

    def all_of(self, role: str, headings: Iterable[str]) -> list[int]:
        """In the order given, or else in that of their headings."""
        names = list(map(folded, headings))
        if role in self._given:
            return [
                n
                for own in self._given[role]
                for n, name in enumerate(names)
                if name == folded(own)
            ]
        taken = {folded(own) for given in self._given.values() for own in given}
        free = sorted((name, n) for n, name in enumerate(names) if name not in taken)
        fitting = ([n for name, n in free if re.fullmatch(own, name)] for own in _PATTERNS[role])
        return next(filter(None, fitting), [])

    def one_of(self, role: str, table: Table) -> int | None:
        found = self.all_of(role, table.headings)
        found = [n for n in found if folded(table.headings[n]) == "path"] or found
        if found[1:]:
            both = " and ".join(table.headings[column] for column in found[:2])
            raise table.error(
                f"two columns could be the {role}, {both}: give --column {role}=HEADING"
            )
        return found[0] if found else None
