"""The pieces of long jobs. Each can be pickled, and runs alike in a thread and on a Dask worker."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from bovid_match.errors import BatchError, BovidError, ClusterError
from bovid_match.gallery import duplicates, vetting
from bovid_match.gallery.ids import checked_id
from bovid_match.gallery.index import Index
from bovid_match.matcher.matcher import Matcher
from bovid_match.matcher.result import Result
from bovid_match.photos.framing import View
from bovid_match.progress import silent
from bovid_match.results.answers import Failure
from bovid_match.results.duplicate import Duplicate
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.sightings.naming import Namer
from bovid_match.tables.batch import Row
from bovid_match.threads import Outcome


@dataclass(frozen=True)
class Job:
    """A gallery that was brought up to date when the job began, and how to search it."""

    root: Path
    index: Index
    matcher: Matcher
    token: str = field(default_factory=secrets.token_hex)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.index.file is None:
            raise ClusterError(
                f"the index of {self.root} cannot be saved where workers could read it"
            )
        return _on_worker, (self.root, self.index.file, self.matcher, self.token)

    def use(self, work: Callable[[Enrolled], Outcome]) -> Outcome:
        return self.index.use(self.matcher.describer, work, rescan=False)

    @property
    def namer(self) -> Namer:
        def ask(views: Sequence[View], tries: int) -> Result:
            matcher = self.matcher.for_one_of(tries)
            return self.use(partial(matcher.answer, views[0].name, views, finds_copies=False))

        return Namer(self.matcher.framer, ask)

    def answer(self, row: Row) -> Result | Failure:
        try:
            if row.problem:
                raise BatchError(row.problem)
            claim, views = checked_id(row.animal) or None, self.matcher.views(row.photos)
            return self.use(lambda enrolled: self.matcher.answer(row.query, views, enrolled, claim))
        except BovidError as error:
            return Failure(row.query, str(error))

    def examine(self, entry: Entry) -> vetting.Finding | None:
        return self.use(lambda enrolled: vetting.examine(self.matcher, entry, enrolled))

    def mixed(self, animal: str) -> vetting.Finding | None:
        return self.use(lambda enrolled: vetting.mixed(self.matcher, animal, enrolled))

    def suspects(self, against: "Job | None", animal: str) -> list[Duplicate]:
        def search(theirs: Enrolled | None) -> list[Duplicate]:
            return self.use(lambda ours: duplicates.suspects(self.matcher, animal, ours, theirs))

        return against.use(search) if against else search(None)


def _on_worker(root: Path, file: Path, matcher: Matcher, token: str) -> Job:
    return Job(root, _follower(root, file, token), matcher, token)


@lru_cache(maxsize=2)
def _follower(root: Path, file: Path, token: str) -> Index:
    """One for all the tasks of a job."""
    return Index(root, silent, follow=file)
