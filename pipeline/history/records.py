"""A history, from the browser's rows to the pages that are analysed."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple


class Entry(NamedTuple):
    """One address in a history."""

    url: str
    title: str = ""
    visits: int = 1
    typed: int = 0
    """How often the address was typed. Firefox only records whether it ever was."""
    last_visit: datetime | None = None

    def merged(self, other: "Entry") -> "Entry":
        """Both entries as one, under this address and the more recent title."""
        is_newer = other.last_visit and (not self.last_visit or other.last_visit > self.last_visit)
        new, old = (other, self) if is_newer else (self, other)
        visits, typed = self.visits + other.visits, self.typed + other.typed
        return Entry(self.url, new.title or old.title, visits, typed, new.last_visit)


class Page(NamedTuple):
    """A web page that someone visited, with duplicates merged."""

    url: str
    site: str
    title: str
    visits: int
    text: str = ""
    """What the page says, where it is stored or was fetched."""


def one_per_address(entries: Iterable[Entry]) -> list[Entry]:
    """The entries with repeats of the very same address merged, in order of first appearance."""
    merged: dict[str, Entry] = {}
    for entry in entries:
        merged[entry.url] = known.merged(entry) if (known := merged.get(entry.url)) else entry
    return list(merged.values())
