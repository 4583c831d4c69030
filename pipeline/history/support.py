"""Nothing is shown on the word of one little-known site, since that may be a private one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

from sitecensus.pipeline.history.known_sites import KnownSite
from sitecensus.pipeline.history.page_words import community_of
from sitecensus.pipeline.history.records import Page

MIN_SOURCES = 3

Key = TypeVar("Key", bound=Hashable)


class Filed(NamedTuple):
    """A page under an interest."""

    page: Page
    interest: str
    topic: str
    """A narrower subject, or empty."""
    similarity: float
    little_known: str
    """Its site or forum, if that is on no list."""
    is_listed_so: bool = False
    """Whether its site is listed under this interest, so that the name alone says as much."""


def little_known_name(page: Page, known: KnownSite | None) -> str:
    """The page's unlisted site, or its forum or channel on a site that covers everything."""
    if page.is_search or (known and known.about):
        return ""
    if not known:
        return page.site
    return f"{page.site}/{community}" if (community := community_of(page)) else ""


def sources_by_key(claims: Iterable[tuple[Key, Filed, int]]) -> dict[Key, set[Hashable]]:
    """The independent sources behind each key, from pages and their numbers of visits.

    A little-known site is one source, however many pages it has. So is each different search, and
    each title on a well-known site. Where the site is listed under the interest, each visit is.
    """
    sources: dict[Key, set[Hashable]] = defaultdict(set)
    for key, one, visits in claims:
        name = one.little_known or _wording(one.page)
        repeats = min(visits, MIN_SOURCES) if one.is_listed_so else 1
        sources[key].update((name, repeat) for repeat in range(repeats))
    return sources


def supported(claims: Iterable[tuple[Key, Filed, int]]) -> set[Key]:
    return {key for key, own in sources_by_key(claims).items() if len(own) >= MIN_SOURCES}


def _wording(page: Page) -> tuple[str, str]:
    """A search is the same one on any engine."""
    return ("", page.title.casefold()) if page.is_search else (page.site, page.title or page.url)
