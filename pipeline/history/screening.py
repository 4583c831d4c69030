"""Withholds the pages that show a sign of being private, and the pages around them."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.addresses import MAX_HOST_LENGTH, host_of, page_key
from sitecensus.pipeline.history.known_sites import KnownSite, SiteKind, known_site
from sitecensus.pipeline.history.matrices import numbered
from sitecensus.pipeline.history.meaning import Meaning, read_meanings
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.sensitive import has_sensitive_word
from sitecensus.pipeline.history.signed_in import is_signed_in
from sitecensus.pipeline.history.support import little_known_name

# With this share of its pages sensitive, a little-known site is withheld whole.
LITTLE_KNOWN_SHARE = 0.2
# With this share sensitive, a well-known site goes unnamed. With this share near sensitive pages,
# a little-known one is withheld.
SITE_SHARE = 0.5
# A search and the results opened from it lie within this many visits and seconds of each other.
NEAR_VISITS, NEAR_S = 3, 300

Flags = NDArray[np.bool_]


class Screened(NamedTuple):
    """A page with no sign of being private, which is not yet evidence that it is harmless."""

    page: Page
    known: KnownSite | None
    meaning: Meaning
    may_name_site: bool
    little_known: str


def screen(history: Sequence[Page], whole: Sequence[Page] = ()) -> list[Screened]:
    """`whole` is the history that this is a part of, if any.

    The sign that a page is private may lie in the rest, and leaving that out must not clear it.
    """
    if not whole:
        return _screen(history)
    may_name = {_identity(one.page): one.may_name_site for one in _screen(whole)}
    return [
        one._replace(may_name_site=one.may_name_site and may_name[identity])
        for one in _screen(history)
        if (identity := _identity(one.page)) in may_name
    ]


def _identity(page: Page) -> tuple[int, str]:
    return page_key(page.url), page.title.casefold() if page.is_search else ""


def _screen(history: Sequence[Page]) -> list[Screened]:
    pages = [page for page in history if page.is_search or not is_signed_in(page)]
    listed = list(map(_known_site, pages))
    meanings = read_meanings(pages, listed)
    is_private = _flags(map(_is_private, pages, listed, meanings))
    is_public = _flags(known and known.kind is SiteKind.PUBLIC for known in listed)
    names = list(map(little_known_name, pages, listed))
    places, is_little_known = numbered(names), _flags(names)

    withheld = is_private | is_little_known & (_share(is_private, places) >= LITTLE_KNOWN_SHARE)
    # A headline in a feed starts no errand, and a recipe site stays one whatever came before.
    is_near = _is_near(pages, withheld & (is_little_known | ~is_public))
    is_near &= ~(is_public & _flags(known and known.about for known in listed))
    withheld |= is_near | is_little_known & (_share(is_near, places) >= SITE_SHARE)

    is_hint = _share(is_private, numbered(page.site for page in pages)) >= SITE_SHARE
    screened = map(Screened, pages, listed, meanings, (~is_hint).tolist(), names)
    return list(compress(screened, ~withheld))


def _known_site(page: Page) -> KnownSite | None:
    """People also search for a site by its name."""
    if not page.is_search:
        return known_site(host_of(page.url))
    name = "".join(page.title[:MAX_HOST_LENGTH].lower().split())
    return known_site(name if "." in name else f"{name}.com")


def _is_private(page: Page, known: KnownSite | None, meaning: Meaning) -> bool:
    is_listed_so = known is not None and known.kind is not SiteKind.PUBLIC
    return is_listed_so or meaning.is_private or has_sensitive_word(page)


def _flags(values: Iterable[object]) -> Flags:
    return np.fromiter(map(bool, values), np.bool_)


def _share(flags: Flags, groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each page, the flagged share of the pages in its group."""
    return np.asarray((np.bincount(groups, flags) / np.bincount(groups))[groups])


def _is_near(pages: Sequence[Page], private: Flags) -> Flags:
    """Whether at least half of each page's dated visits came just before or after a private one."""
    counts = np.array([len(page.times) for page in pages], np.intp)
    times = np.fromiter(chain.from_iterable(page.times for page in pages), np.float64)
    order = times.argsort(kind="stable")
    times, owners = times[order], np.repeat(np.arange(len(pages)), counts)[order]
    is_source, is_near = private[owners], np.zeros(len(times), np.bool_)
    for step in range(1, NEAR_VISITS + 1):
        gaps = times[step:] - times[:-step]
        # Visits at the very same time come from a source that gives only days.
        is_close = (gaps > 0) & (gaps <= NEAR_S)
        is_near[step:] |= is_close & is_source[:-step]
        is_near[:-step] |= is_close & is_source[step:]
    return np.asarray(2 * np.bincount(owners, is_near, len(pages)) >= counts.clip(min=1))
