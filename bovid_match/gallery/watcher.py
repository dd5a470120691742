"""Learn from Linux which folders have changed, so that a query need not look at them all.

The kernel queues an event within the call that makes the change, so none can arrive late.
"""

import os
import sys
import weakref
from contextlib import suppress
from pathlib import Path

# Disks of which this machine sees every change. On a share, it misses those of other machines.
_LOCAL = {"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


class Watcher:
    """On other systems, or past the system's limits, it declines to watch."""

    def __init__(self, is_wanted: bool = True) -> None:
        self._process = os.getpid()
        self._names: dict[int, str] = {}
        self._disks: set[int] = set()
        if is_wanted and sys.platform == "linux":
            from inotify_simple import INotify, flags, masks

            self._mask = (
                flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
            )
            self._mask |= masks.MOVE | flags.DELETE_SELF | flags.MOVE_SELF
            self._mask |= flags.ONLYDIR | flags.DONT_FOLLOW
            with suppress(OSError):
                self._events = INotify()
                weakref.finalize(self, self._events.close)
                self._disks = _local_disks()

    def watch(self, path: str, name: str, disk: int) -> bool:
        """Whether `changed` will give this `name` after any change to the folder or its files."""
        if disk in self._disks:
            with suppress(OSError):
                self._names[self._events.add_watch(path, self._mask)] = name
                return True
        return False

    def changed(self) -> set[str] | None:
        """Since the last call. None if events have been lost, after which it is of no more use."""
        if not self._names:
            return set()
        if self._process != os.getpid():  # a fork would take its parent's events
            return None
        watches = {event.wd for event in self._events.read(timeout=0)}
        return {self._names[own] for own in watches} if watches <= self._names.keys() else None


def _local_disks() -> set[int]:
    """Each line has major:minor in its third field, and the kind of disk after a dash."""
    mounts = (
        line.split()
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    )
    local = (fields[2] for fields in mounts if fields[fields.index("-") + 1] in _LOCAL)
    return {os.makedev(*map(int, device.split(":"))) for device in local}
