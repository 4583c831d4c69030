"""Evidence that a line is not a page's own: the site repeats it, or it sits in the boilerplate."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, count, islice, repeat
from typing import NamedTuple

from sitecensus.pipeline.pruning.hints import NEVER_CONTENT, Hint
from sitecensus.pipeline.pruning.layout import Layout

LABEL_SIZE = 20
"""Menu items, dates and button labels are about this long; prose is what goes beyond it."""

_ALWAYS_TEMPLATE_PAGES = 8  # Lets a large site have many templates, each on a few of its pages.
_LONGEST_HEADLINE = 200
_LONGEST_TITLE = 400
_WORD = re.compile(r"\w+")


def prose_sizes(page: Layout) -> list[float]:
    return [
        prose if (prose := size * (1 - link_share) - LABEL_SIZE) > 0 else 0.0
        for size, link_share in zip(page.sizes, page.link_shares, strict=True)
    ]


class Repeatable(NamedTuple):
    """What other pages may share with a page."""

    lines: frozenset[str]
    headings: set[str]
    title: str


def repeatable(page: Layout) -> Repeatable:
    return Repeatable(
        frozenset(page.texts),
        {page.texts[number] for number in _headings(page)},
        _folded_title(page),
    )


def _headings(page: Layout) -> Iterator[int]:
    """The numbers of the lines in headings."""
    return compress(count(), map(page.in_heading.__contains__, page.elements))


def _folded_title(page: Layout) -> str:
    return page.head.title.casefold()[:_LONGEST_TITLE]


class Repetition:
    """On how many of a site's pages each line stands, if on more than one."""

    def __init__(self, site: Iterable[Repeatable]) -> None:
        counts: Counter[str] = Counter()
        heading_counts: Counter[str] = Counter()
        distinct: set[int] = set()
        self._titles: set[str] = set()
        for lines, headings, title in site:
            if hash(lines) not in distinct:  # Copies of one page count once.
                distinct.add(hash(lines))
                counts.update(lines)
            heading_counts.update(headings)
            self._titles.add(title)
        self._counts = {text: pages for text, pages in counts.items() if pages > 1}
        # Not entries in a list of recent posts that every page has.
        self._mostly_headings = {
            text for text, pages in heading_counts.items() if 1 < counts[text] < 2 * pages
        }
        self._common = max(2, min(len(distinct) / 2, _ALWAYS_TEMPLATE_PAGES))
        self._everywhere = max(self._common, 0.8 * len(distinct))

    def common(self, page: Layout) -> list[bool]:
        """For each line, whether many pages have it, other than as a copy of this page's post."""
        common = self._on_at_least(page, self._common)
        if (headline := self._copied_headline(page, common)) is not None:
            copies = self._counts[page.texts[headline]]
            common[headline:] = self._on_at_least(page, copies + 1)[headline:]
        return common

    def template(self, page: Layout, prose: list[float], common: list[bool]) -> list[bool]:
        """The common lines, unless they are most of the prose, as on near-duplicate pages."""
        total = sum(prose)
        if sum(compress(prose, common)) <= 0.5 * total:
            return common
        everywhere = list(map(min, common, self._on_at_least(page, self._everywhere)))
        if sum(compress(prose, everywhere)) <= 0.95 * total:
            return everywhere
        return [False] * len(common)

    def _copied_headline(self, page: Layout, common: list[bool]) -> int | None:
        """A common heading that is in no title but this page's, as a post's on its permalink."""
        title = _folded_title(page)
        for number in _headings(page):
            if (
                common[number]
                and page.texts[number] in self._mostly_headings
                and (text := page.texts[number].casefold()) in title
                and len(list(islice((other for other in self._titles if text in other), 2))) == 1
            ):
                return number
        return None

    def _on_at_least(self, page: Layout, pages: float) -> list[bool]:
        counts, code = map(self._counts.get, page.texts, repeat(1)), page.preformatted
        return [n >= pages and e not in code for n, e in zip(counts, page.elements, strict=True)]


def find_headline(page: Layout, common: list[bool]) -> int | None:
    """The number of the line that best joins a heading's rank with likeness to the title."""
    title = set(_WORD.findall(page.head.title.lower()))
    best, best_score = None, 0.35
    lines = zip(count(), page.elements, page.sizes, page.link_shares, common)
    for number, element, size, link_share, is_common in lines:
        if element in page.in_heading:
            score = -0.4 * is_common - 0.1 * link_share
            score += 0.6 if page.tags[page.blocks[element]] == "h1" else 0.1
        elif link_share or is_common:
            continue
        else:
            score = 0.0
        if size < _LONGEST_HEADLINE and score + 1 > best_score:
            words = set(_WORD.findall(page.texts[number].lower()))
            shared = len(words & title)
            score += shared / (len(words) + len(title) - shared or 1)
            if score > best_score:
                best, best_score = number, score
    return best


def find_boilerplate(
    page: Layout, prose: list[float], common: list[bool], spine: set[int]
) -> list[bool]:
    """For each line, whether it lies in a menu, a footer, comments or the like.

    Names mislead ("content-sidebar-wrap"; a forum's "comments"), so an element that holds much of
    the prose is let off, the more readily if it is on the spine, which leads to the headline.
    """
    if not page.suspects:
        return [False] * len(prose)
    in_comments = page.lines_within(set(page.hinted(Hint.COMMENTS)) - spine)
    held = page.totals(
        [
            size * (0.1 if is_common else 1) * (0.1 if is_comment else 1)
            for size, is_common, is_comment in zip(prose, common, in_comments, strict=True)
        ]
    )

    def is_let_off(element: int) -> bool:
        if element in spine:
            return held[element] > 0.15 * held[0]
        return held[element] > 0.6 * held[0] and page.tags[element] not in NEVER_CONTENT

    return page.lines_within(element for element in page.suspects if not is_let_off(element))
