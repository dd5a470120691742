"""The long searches of a gallery with its own photos: for faults, and for duplicates."""

from functools import partial
from itertools import chain
from operator import attrgetter

from bovid_match import threads
from bovid_match.gallery import answering, duplicates, searched, vetting
from bovid_match.gallery.jobs import Job
from bovid_match.gallery.vetting import Finding
from bovid_match.progress import Progress
from bovid_match.results.duplicate import Duplicate


def faults(job: Job, each: threads.Each, progress: Progress) -> list[Finding]:
    entries, animals, unread = job.use(attrgetter("entries", "animals", "unread"))
    found = list(map(vetting.unread, unread))
    found += filter(None, progress(each(job.examine, entries), len(entries), "Checking photos"))
    # A stray photo has been named already, and more exactly.
    named = {finding.animals[0] for finding in found if finding.kind == "misfiled"}
    rest = [animal for animal in animals if animal not in named]
    found += filter(None, progress(each(job.mixed, rest), len(rest), "Checking animals"))
    return found


def pairs(job: Job, other: Job | None, each: threads.Each, progress: Progress) -> list[Duplicate]:
    """Of the animals that the job is `among`: with the rest of their gallery, or with the `other`."""
    ours, theirs = job.use(lambda own: own), other.use(lambda own: own) if other else None
    among = job.among or frozenset(ours.animals)
    asked = [animal for animal in ours.animals if animal in among]
    done = list(progress(each(partial(job.suspects, other), asked), len(asked), "Searching"))
    searched.update(job.index.file, {own.key: own.leads for own in done}, 3 * len(ours.animals))
    copies = duplicates.same_files(ours, theirs)
    wanted = (own for own in copies if among.intersection(own.animals[: 1 if other else 2]))
    found = duplicates.ranked(chain(wanted, *(own.pairs for own in done)), within=other is None)
    return answering.pairs_with_attributes((job.root, (other or job).root), found)
