"""One site's pages yet to fetch, in an order that makes any first few a fair sample."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from math import sqrt
from typing import NamedTuple

from sitecensus.pipeline.html.links import Link
from sitecensus.spiders.languages import Languages
from sitecensus.spiders.scope import Scope
from sitecensus.spiders.traps import Traps

# Even in a full queue, so that one long list of links does not shut out the other sections.
MIN_LINKS_PER_PAGE = 20
# A new section goes first. Where each page names new ones, the others would never get a turn.
MAX_SECTIONS_TO_GO_FIRST = 50
# Its multiples spread evenly over a list, however many of them are taken.
_GOLDEN_RATIO = (1 + sqrt(5)) / 2
# Such as `sport/` or `contact-us`, unlike the name of a story.
_MENU_ITEM = re.compile(r"[^\W_]{1,16}(?:[-_][^\W_]{1,16})?/?")


class QueuedPage(NamedTuple):
    link: Link
    depth: int


@dataclass
class _Section:
    links_seen: int = 0
    waiting: list[tuple[int, float, Link]] = field(default_factory=list)
    """A heap, by depth and then by a place that keeps a list's neighbours apart."""


class _Turns:
    """Sections take turns. One with four times the links gets twice as many."""

    def __init__(self) -> None:
        self._sections: dict[str, _Section] = {}
        self._next: list[tuple[float, int, str]] = []
        self._clock, self._size = 0.0, 0

    def __len__(self) -> int:
        return self._size

    def push(self, name: str, link: Link, depth: int) -> None:
        section = self._sections.get(name) or self._sections.setdefault(name, _Section())
        if not section.waiting:
            goes_first = not section.links_seen and len(self._sections) <= MAX_SECTIONS_TO_GO_FIRST
            wait = 0 if goes_first else 1 / sqrt(section.links_seen or 1)
            heappush(self._next, (self._clock + wait, self._size, name))
        heappush(section.waiting, (depth, section.links_seen * _GOLDEN_RATIO % 1, link))
        section.links_seen += 1
        self._size += 1

    def pop(self) -> QueuedPage:
        self._clock, order, name = heappop(self._next)
        section = self._sections[name]
        depth, _, link = heappop(section.waiting)
        if section.waiting:
            heappush(self._next, (self._clock + 1 / sqrt(section.links_seen), order, name))
        self._size -= 1
        return QueuedPage(link, depth)


class Frontier:
    """Drops links that were seen, leave the scope, look like traps or lead to translations."""

    def __init__(
        self, capacity: int, scope: Scope, languages: Languages, dropped: Counter[str]
    ) -> None:
        self._capacity, self._scope, self._languages = capacity, scope, languages
        self._dropped = dropped
        self._traps = Traps()
        self._seen: set[int] = set()
        self._first, self._last = _Turns(), _Turns()
        self._top = "/"

    def start_at(self, first: Link) -> None:
        """The sections are the folders beside or below the first page, as in `/en/`."""
        path = first.path.partition("?")[0]
        folder, _, name = path.rpartition("/")
        self._top = f"{path}/" if name and "." not in name else f"{folder}/"

    def extend(self, links: Iterable[Link], depth: int) -> None:
        limit = max(self._capacity, len(self._first) + MIN_LINKS_PER_PAGE)
        for link in links:
            if link.key in self._seen or not self._scope.owns(link):
                continue
            if len(self._first) >= limit:
                return
            self._seen.add(link.key)
            if reason := self._traps.reason_to_skip(link.path):
                self._dropped[reason] += 1
            elif self._languages.is_translation(link):
                self._dropped["translation"] += 1
            elif not self._languages.may_be_translation(link):
                self._first.push(self._section_of(link), link, depth)
            elif len(self._last) < self._capacity:
                self._last.push(self._section_of(link), link, depth)

    def pop(self) -> QueuedPage | None:
        queue = self._first or self._last
        return queue.pop() if queue else None

    def _section_of(self, link: Link) -> str:
        """A host's folder. Pages in none make two more sections: the menu's, and the rest."""
        path = link.path.partition("?")[0].removeprefix(self._top).lstrip("/")
        folder, _, below = path.partition("/")
        if below:
            return f"{link.host}/{folder}"
        return f"{link.host} menu" if _MENU_ITEM.fullmatch(path) else link.host
