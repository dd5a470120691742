"""Numbers and times as a person reads them."""

from collections.abc import Mapping, Sequence
from datetime import datetime


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: Sequence[str], most: int = 1) -> str:
    return ", ".join(names[:most]) + (f" (and {len(names) - most} more)" if names[most:] else "")


def clock(iso: str) -> str:
    """To the second, and with the time zone if it is known."""
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M:%S %Z}".strip()


def listed(attributes: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in attributes.items() if value)


def basename(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]
