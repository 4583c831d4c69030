"""Read a parsed page into flat lists: its text leaves and the elements above them."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pipeline.text.document import parse_html
from pipeline.text.records import Structure

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
BLOCKS = HEADINGS | frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form header legend li main menu nav ol option p pre section "
    "select summary table td textarea th tr ul".split()
)
_NOT_SHOWN = frozenset(
    "script style title desc metadata iframe noembed noframes annotation".split()
)
_IGNORED = -1

# Lexbor's numbers for standard tags are the same in every document, and quicker than names.
_TAG_IDS = {
    tag: LexborHTMLParser("").create_node(tag).tag_id
    for tag in (*HEADINGS, "a", "br", "div", "hr", "img", "li", "table")
}
_TEXT_ID = next(
    node.tag_id for node in LexborHTMLParser("x").tags("body")[0].iter(include_text=True)
)
_TEXT_OR_BREAK_IDS = frozenset((_TEXT_ID, _TAG_IDS["br"], _TAG_IDS["hr"]))

Leaf = tuple[int, int, str]
"""A text node's line number, element and text. The texts of a line join without a separator."""


@dataclass(frozen=True, slots=True)
class Head:
    """What a page says of itself, whatever is pruned."""

    title: str
    description: str
    structure: Structure


@dataclass(frozen=True, slots=True)
class Kept:
    """The lines that a method keeps of a page."""

    head: Head
    lines: list[str]
    headings: list[str]


class Outline:
    """Elements that hold text are numbered in document order, from the body as 0."""

    def __init__(self, html: str) -> None:
        tree = parse_html(html)
        body = tree.body or tree.create_node("body")  # A frameset has none.
        self.nodes = [body]
        self.tags = ["body"]
        self.parents = [0]
        self.blocks = [0]
        """The nearest block at or above each element."""
        self.preformatted: set[int] = set()
        self.in_heading: set[int] = set()
        self.leaves: list[Leaf] = []
        self._numbers = {body.mem_id: 0}

        nodes = list(body.traverse(include_text=True))
        tag_ids = list(map(attrgetter("tag_id"), nodes))
        self._read_leaves(list(compress(nodes, map(_TEXT_OR_BREAK_IDS.__contains__, tag_ids))))
        self.head = Head(_title(tree), _description(tree), _structure(tree, tag_ids, len(html)))

    def _read_leaves(self, nodes: list[LexborNode]) -> None:
        leaves, numbers, blocks, parents = self.leaves, self._numbers, self.blocks, self.parents
        line = last_element = 0
        last_block = _IGNORED
        gap = last_text = ""
        for node in nodes:
            text = node.text_content
            if not text:
                last_block = _IGNORED
                continue
            if text.isspace():
                gap = text
                continue
            parent = node.parent
            assert parent is not None
            element = numbers.get(parent.mem_id)
            if element is None:
                element = self._number(parent)
            if element == _IGNORED:
                continue
            if blocks[element] != last_block:
                last_block = blocks[element]
                line += 1
            elif gap:
                text = gap + text
            elif (
                text[0].isalnum()
                and last_text[-1].isalnum()
                and len(last_text) > 1
                and parents[element] != last_element
                and element not in (last_element, parents[last_element])
                and element not in self.preformatted
            ):
                # Neighbouring elements are set apart by style sheets, but for a drop capital.
                text = " " + text
            leaves.append((line, element, text))
            gap, last_text, last_element = "", text, element

    def _number(self, node: LexborNode) -> int:
        """Number an element, after those of its ancestors that have no number yet."""
        numbers, blocks = self._numbers, self.blocks
        new = [node]
        while (above := node.parent) is not None and (parent := numbers.get(above.mem_id)) is None:
            new.append(node := above)
        assert parent is not None
        for node in reversed(new):
            tag = node.tag or ""
            if parent == _IGNORED or tag in _NOT_SHOWN:
                parent = numbers[node.mem_id] = _IGNORED
                continue
            element = numbers[node.mem_id] = len(blocks)
            self.nodes.append(node)
            self.tags.append(tag)
            self.parents.append(parent)
            blocks.append(element if tag in BLOCKS else blocks[parent])
            if tag == "pre" or parent in self.preformatted:
                self.preformatted.add(element)
            if tag in HEADINGS or parent in self.in_heading:
                self.in_heading.add(element)
            parent = element
        return parent


def squeeze(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())


def trim_preformatted(text: str) -> str:
    """The text with its line breaks and indents, but no blank lines."""
    return "\n".join(filter(None, map(str.rstrip, text.splitlines())))


def _title(tree: LexborHTMLParser) -> str:
    for node in tree.tags("title"):
        is_of_drawing = node.parent is not None and node.parent.tag in ("svg", "symbol", "g")
        if not is_of_drawing and (title := squeeze(node.text())):
            return title
    return _meta(tree, '[property="og:title" i]')


def _description(tree: LexborHTMLParser) -> str:
    return _meta(tree, '[name="description" i]') or _meta(
        tree, ':is([property="og:description" i], [name="og:description" i])'
    )


def _meta(tree: LexborHTMLParser, selector: str) -> str:
    node = tree.css_first(f'meta{selector}[content]:not([content=""])')
    return squeeze(node.attrs.sget("content")) if node else ""


def _structure(tree: LexborHTMLParser, tag_ids: list[int], characters: int) -> Structure:
    counts = Counter(tag_ids)
    script_characters = sum(len(node.text(deep=False)) for node in tree.tags("script"))
    return Structure(
        divs=counts[_TAG_IDS["div"]],
        tables=counts[_TAG_IDS["table"]],
        headings=sum(counts[_TAG_IDS[tag]] for tag in HEADINGS),
        links=counts[_TAG_IDS["a"]],
        images=counts[_TAG_IDS["img"]],
        list_items=counts[_TAG_IDS["li"]],
        script_share=script_characters / max(characters, 1),
    )
