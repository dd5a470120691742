"""The pieces of long jobs. Each can be pickled, and runs alike in a thread and on a Dask worker."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from bovid_match.errors import BatchError, BovidError, ClusterError
from bovid_match.gallery import duplicates, searched, vetting
from bovid_match.gallery.duplicates import Suspects
from bovid_match.gallery.ids import checked_id
from bovid_match.gallery.index import Index
from bovid_match.matcher.matcher import Matcher
from bovid_match.matcher.result import Result
from bovid_match.photos.framing import View
from bovid_match.progress import silent
from bovid_match.results.answers import Failure
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.sightings.naming import Namer
from bovid_match.tables.batch import Row


@dataclass(frozen=True)
class Job:
    """A gallery that was brought up to date when the job began, and how to search it.

    Identifying looks only `among` these animals, if any are given.
    """

    root: Path
    index: Index
    matcher: Matcher
    among: frozenset[str] | None = None
    token: str = field(default_factory=secrets.token_hex)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.index.file is None:
            raise ClusterError(
                f"the index of {self.root} cannot be saved where workers could read it"
            )
        return _on_worker, (self.root, self.index.file, self.matcher, self.among, self.token)

    def use[Outcome](self, work: Callable[[Enrolled], Outcome]) -> Outcome:
        return self.index.use(self.matcher.describer, work, rescan=False)

    @property
    def namer(self) -> Namer:
        def ask(views: Sequence[View], tries: int) -> Result:
            matcher = self.matcher.for_one_of(tries)
            return self.use(
                partial(matcher.among, views[0].name, views, animals=self.among, finds_copies=False)
            )

        return Namer(self.matcher.framer, ask)

    def ask(
        self, query: str, views: Sequence[View], claim: str | None, enrolled: Enrolled
    ) -> Result:
        if claim is None:
            return self.matcher.among(query, views, enrolled, self.among)
        return self.matcher.answer(query, views, enrolled, claim)

    def answer(self, row: Row) -> Result | Failure:
        try:
            if row.problem:
                raise BatchError(row.problem)
            claim, views = checked_id(row.animal) or None, self.matcher.views(row.photos, row.boxes)
            return self.use(partial(self.ask, row.query, views, claim))
        except BovidError as error:
            return Failure(row.query, str(error))

    def examine(self, entry: Entry) -> vetting.Finding | None:
        return self.use(lambda enrolled: vetting.examine(self.matcher, entry, enrolled))

    def mixed(self, animal: str) -> vetting.Finding | None:
        return self.use(lambda enrolled: vetting.mixed(self.matcher, animal, enrolled))

    def suspects(self, against: Job | None, animal: str) -> Suspects:
        earlier = _searched(self.index.file, self.token)

        def search(theirs: Enrolled | None) -> Suspects:
            return self.use(
                lambda ours: duplicates.suspects(self.matcher, animal, ours, theirs, earlier)
            )

        return against.use(search) if against else search(None)


def _on_worker(
    root: Path, file: Path, matcher: Matcher, among: frozenset[str] | None, token: str
) -> Job:
    return Job(root, _follower(root, file, token), matcher, among, token)


@lru_cache(maxsize=2)
def _follower(root: Path, file: Path, token: str) -> Index:
    """One for all the tasks of a job."""
    return Index(root, silent, follow=file, watches=False)


@lru_cache(maxsize=1)
def _searched(file: Path | None, token: str) -> searched.Searched:
    """Read once for all the tasks of a job."""
    return searched.read(file)
