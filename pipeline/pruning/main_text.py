"""The default pruning: repetition across the site joined with evidence inside each page.

Boilerplate and repeated lines are set aside, the element in which the rest best outweighs the links
is taken as the page's main part, and that part is cleared of link lists. A page with no such prose
is a listing (a shop's shelf, an index, a home page), and its links are its text.
"""

from collections import Counter
from itertools import compress, count
from operator import mul, not_

from sitecensus.pipeline.pruning.boilerplate import (
    LABEL_SIZE,
    Repetition,
    find_boilerplate,
    find_headline,
    prose_sizes,
)
from sitecensus.pipeline.pruning.hints import Hint
from sitecensus.pipeline.pruning.layout import Layout
from sitecensus.pipeline.pruning.outline import Kept

# Sizes are in characters.
_PARAGRAPH_SIZE = 80
_ARTICLE_SIZE = 800
_LEAST_PROSE_SIZE = 300
_TEASER_SIZE = 600
_DUPLICATE_SIZE = 30  # Shorter lines, such as prices and table cells, rightly recur on a page.

_LEAST_PROSE_SHARE = 0.4
_LINK_LIST_SHARE = 0.7
_FAVOUR = 1.2
"""An element counts this much more for being named as content, and for holding the headline."""


def keep_main_text(page: Layout, repetition: Repetition) -> Kept:
    kept = Kept(page.head, [], [])
    seen = set()
    for number in _Choice(page, repetition).main_lines():
        text, element = page.texts[number], page.elements[number]
        if (
            page.sizes[number] <= _DUPLICATE_SIZE
            or text not in seen
            or element in page.preformatted
        ):
            seen.add(text)
            kept.lines.append(text)
            if element in page.in_heading:
                kept.headings.append(text)
    return kept


def _reads_as_title(text: str, size: int) -> bool:
    """Longer than a label, and not one long name such as a function's."""
    return size > LABEL_SIZE and (" " in text or not text.isascii())


class _Choice:
    """The evidence on one page, and the lines chosen from it."""

    def __init__(self, page: Layout, repetition: Repetition) -> None:
        self.page = page
        common = repetition.common(page)
        self.headline = find_headline(page, common)
        self.spine = page.ancestry(0 if self.headline is None else page.elements[self.headline])
        prose = prose_sizes(page)
        self.is_open = list(map(not_, find_boilerplate(page, prose, common, self.spine)))
        """For each line, whether it is outside the boilerplate."""
        self.open = list(compress(count(), self.is_open))
        self.prose: list[float] = list(map(mul, prose, self.is_open))
        self.is_template = repetition.template(page, self.prose, common)
        self.own = [number for number in self.open if not self.is_template[number]]
        self.open_sizes: list[int] = list(map(mul, page.sizes, self.is_open))
        self.sizes = page.totals(self.open_sizes)
        """Of the open text in each element."""

    def main_lines(self) -> list[int]:
        """Numbers of the lines to keep: never none, if the page has any."""
        if not self.own:
            return self.open or list(range(len(self.page.texts)))
        return self._from_headline(self._prose() or self._listing())

    def _prose(self) -> list[int]:
        """The lines of an article, or none if the page is more of a listing."""
        page, in_teaser = self.page, self._teasers()
        sizes, link_shares = page.sizes, page.link_shares
        values = self.prose.copy()
        for number in self.open:
            if self.is_template[number]:
                values[number] = -0.2 * (sizes[number] if sizes[number] < 100 else 100)
            elif link_shares[number] > 0.5 or in_teaser[number]:
                values[number] = -sizes[number] * link_shares[number]
        main, value = self._richest(values)

        own_size = sum([sizes[number] for number in self.own])
        is_mostly_prose = value > max(_LEAST_PROSE_SHARE * own_size, _LEAST_PROSE_SIZE)
        if not is_mostly_prose and not self._has_article(in_teaser):
            return []
        in_list = self._link_lists(main)
        body = self._own_lines_in(main)
        return [n for n in (*self._lead(body), *body) if not in_list[n] and not in_teaser[n]]

    def _lead(self, body: list[int]) -> list[int]:
        """The paragraphs between the headline and the main part."""
        if self.headline is None or not body:
            return []
        between = range(self.headline + 1, body[0])
        return [n for n in between if self.prose[n] > _PARAGRAPH_SIZE and not self.is_template[n]]

    def _listing(self) -> list[int]:
        values = [0.0] * len(self.page.sizes)
        for number in self.own:
            values[number] = self.page.sizes[number]
        return self._own_lines_in(self._richest(values)[0])

    def _richest(self, values: list[float]) -> tuple[int, float]:
        """The element whose lines sum highest, and that sum."""
        totals = self.page.totals(values)
        scores = totals.copy()
        for element in (*self.page.hinted(Hint.CONTENT), *self.spine):
            scores[element] *= _FAVOUR
        main = scores.index(max(scores))
        return main, totals[main]

    def _own_lines_in(self, element: int) -> list[int]:
        """A table row stays whole, though some of its cells ("yes", "integer") are common."""
        page, inside = self.page, self.page.lines_within([element])
        own = [number for number in self.own if inside[number]]
        if "tr" not in page.tags or not (rows := set(map(page.row_of, own)) - {None}):
            return own
        common = compress(count(), self.is_template)
        cells = [
            number
            for number in common
            if page.row_of(number) in rows
            and self.is_open[number]
            and inside[number]
            and page.sizes[number] <= LABEL_SIZE
            and not page.link_shares[number]
        ]
        return sorted(own + cells)

    def _has_article(self, in_teaser: list[bool]) -> bool:
        """Whether some element holds a run of paragraphs, however many links surround it."""
        page = self.page
        sizes: Counter[int] = Counter()
        for number in self.own:
            size = page.sizes[number]
            if size > _PARAGRAPH_SIZE and page.link_shares[number] < 0.5 and not in_teaser[number]:
                sizes[page.parents[page.blocks[page.elements[number]]]] += size
        return max(sizes.values(), default=0) > _ARTICLE_SIZE

    def _teasers(self) -> list[bool]:
        """Mark the lines in rows of three or more cards: a linked title with a little text."""
        page, sizes = self.page, self.sizes
        cards: set[int] = set()
        last_paragraph = 0
        lines = zip(page.texts, page.elements, page.sizes, page.link_shares, strict=True)
        for text, element, size, link_share in compress(lines, self.is_open):
            if link_share > 0.9 and _reads_as_title(text, size):
                # The title leads its card, so a card holds no earlier paragraph.
                while element > last_paragraph and sizes[element] < _TEASER_SIZE:
                    if element in self.spine or element in cards:
                        break
                    if sizes[element] > size:
                        cards.add(element)
                    element = page.parents[element]
            elif size > _PARAGRAPH_SIZE:
                last_paragraph = element
        siblings = Counter(page.parents[card] for card in cards)
        return page.lines_within(card for card in cards if siblings[page.parents[card]] >= 3)

    def _link_lists(self, main: int) -> list[bool]:
        """Mark the lines in the main part's lesser blocks that are nearly all links."""
        page, sizes = self.page, self.sizes
        linked = page.totals(map(mul, self.open_sizes, page.link_shares))
        return page.lines_within(
            element
            for element in range(main + 1, len(sizes))
            if linked[element] > _LINK_LIST_SHARE * sizes[element]
            and sizes[element] < 0.3 * sizes[main]
            and page.blocks[element] == element
            and element not in page.in_heading
            and page.tags[element] not in ("dt", "td", "th")
        )

    def _from_headline(self, numbers: list[int]) -> list[int]:
        """Add the headline, and drop what comes before it unless much of the prose does."""
        if (headline := self.headline) is None:
            return numbers
        before = [number for number in numbers if number < headline]
        after = [number for number in numbers if number > headline]
        prose = self.prose.__getitem__
        if sum(map(prose, before)) < 0.25 * sum(map(prose, after)):
            before = []
        return [*before, headline, *after]
