"""A page as lines of text hanging from a tree of elements, with sums over that tree."""

from collections.abc import Iterable
from itertools import compress

from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.pruning.hints import SUSPECT, Hint
from sitecensus.pipeline.pruning.outline import Head, Leaf, Outline, squeeze, trim_preformatted
from sitecensus.pipeline.pruning.skipping import Skipper


class Layout:
    """Keeps none of the parsed tree, so that thousands of pages fit in memory.

    A line is the text between two breaks. Four lists, and not an object a line, describe them:
    that is quicker to build, to sum and to pass to another process.
    """

    texts: list[str]
    elements: list[int]
    """Each line's block, or the inline element that holds nearly all of it."""
    sizes: list[int]
    link_shares: list[float]

    def __init__(self, tree: LexborHTMLParser, head: Head) -> None:
        outline = Outline(tree, Skipper(tree))
        self.head = head
        self.tags = outline.tags
        self.parents = outline.parents
        self.blocks = outline.blocks
        self._ends = outline.ends
        self.preformatted = outline.preformatted
        self.in_heading = outline.in_heading
        hinted = compress(enumerate(outline.hints), outline.hints)
        # A highlighter's "comment" is code.
        self.hints = {element: hint for element, hint in hinted if element not in self.preformatted}
        """Of the elements that give one."""
        self.suspects = [element for element, hint in self.hints.items() if hint in SUSPECT]
        self._read_lines(outline)

    def totals(self, values: Iterable[float]) -> list[float]:
        """From a value for each line, the sum inside each element."""
        totals = [0.0] * len(parents := self.parents)
        for element, value in zip(self.elements, values, strict=True):
            totals[element] += value
        for element in range(len(parents) - 1, 0, -1):
            totals[parents[element]] += totals[element]
        return totals

    def within(self, elements: Iterable[int]) -> list[bool]:
        """For each element, whether it is one of these or inside one."""
        marks = [False] * len(ends := self._ends)
        for first in sorted(elements):
            if not marks[first]:
                marks[first : ends[first]] = [True] * (ends[first] - first)
        return marks

    def lines_within(self, elements: Iterable[int]) -> list[bool]:
        """For each line, whether it lies in one of these elements."""
        marks = self.within(elements)
        return [marks[element] for element in self.elements]

    def hinted(self, hint: Hint) -> list[int]:
        """The elements that give this hint."""
        return [element for element, given in self.hints.items() if given is hint]

    def row_of(self, number: int) -> int | None:
        """The table row of a line that stands directly in a cell."""
        block = self.blocks[self.elements[number]]
        return self.parents[block] if self.tags[block] in ("td", "th") else None

    def ancestry(self, element: int) -> set[int]:
        """The element and all that hold it."""
        found = {element}
        while element:
            found.add(element := self.parents[element])
        return found

    def _read_lines(self, outline: Outline) -> None:
        blocks, preformatted = self.blocks, self.preformatted
        linked = self.within(self._links(outline))
        hidden = [element for element in self.hinted(Hint.HIDDEN) if blocks[element] != element]
        unseen = self.within(hidden)
        texts, elements, link_shares = self.texts, self.elements, self.link_shares = [], [], []
        for leaves in outline.lines:
            if len(leaves) == 1:
                element, text = leaves[0]
                link_share = 1.0 if linked[element] else 0.0
            else:
                if hidden:
                    leaves = [leaf for leaf in leaves if not unseen[leaf[0]]] or leaves
                text, element, link_share = self._join(leaves, linked)
            is_code = element in preformatted
            texts.append(trim_preformatted(text) if is_code else squeeze(text))
            elements.append(element)
            link_shares.append(0.0 if is_code else link_share)
        # A character of Chinese or Japanese says about as much as two of English.
        self.sizes = [len(t) if t.isascii() else (len(t) + len(t.encode())) // 2 for t in texts]

    def _links(self, outline: Outline) -> list[int]:
        """A heading that links to its own page is no link."""
        return [
            element
            for element, tag in enumerate(self.tags)
            if tag == "a"
            and (href := outline.nodes[element].attrs.get("href")) is not None
            and not (element in self.in_heading and href.startswith("#"))
        ]

    def _join(self, leaves: list[Leaf], linked: list[bool]) -> tuple[str, int, float]:
        total = in_links = longest = owner = 0
        joined = []
        for element, text in leaves:
            joined.append(text)
            total += (length := len(text.strip()))
            if linked[element]:
                in_links += length
            if length > longest:
                longest, owner = length, element
        element = owner if longest > 0.8 * total else self.blocks[owner]
        return "".join(joined), element, in_links / total
