"""Read a page, in one pass, into flat lists: its text leaves and the elements above them."""

from itertools import compress, count
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecensus.pipeline.html.document import BLOCKS, HEADINGS, names
from sitecensus.pipeline.pruning.hints import SUSPECT, Hint, hint_of
from sitecensus.pipeline.pruning.skipping import Skipper

_NOT_SHOWN = names("script style title desc metadata iframe noembed noframes annotation")
_SPACERS = names("img input")
_SENTENCE_SIZE = 60

Leaf = tuple[int, str]
"""A text node's element and text. The texts of a line join without a separator."""


class Head(NamedTuple):
    """What a page says of itself, whatever is pruned."""

    title: str
    description: str


class Kept(NamedTuple):
    """The lines that a method keeps of a page."""

    head: Head
    lines: list[str]
    headings: list[str]


class Outline:
    """Elements that hold text are numbered in document order, from the body as 0."""

    nodes: list[LexborNode]
    tags: list[str]
    hints: list[Hint]
    """Read only with a skipper."""
    parents: list[int]
    blocks: list[int]
    """The nearest block at or above each element."""
    ends: list[int]
    """The number that follows each element's last descendant."""
    lines: list[list[Leaf]]

    def __init__(self, tree: LexborHTMLParser, skipper: Skipper | None = None) -> None:
        """With a skipper, plain boilerplate is left out, unless it rivals the page's sentences."""
        body = tree.body or tree.create_node("body")  # A frameset has none.
        self._walk(body, skipper)
        if skipper:
            sizes = [len(text) for line in self.lines for _, text in line]
            sentences = sum([size for size in sizes if size > _SENTENCE_SIZE])
            if skipper.relent(sentences, has_text=bool(self.lines)):
                self._walk(body, skipper)
        self.preformatted = self._inside(names("pre"))
        self.in_heading = self._inside(HEADINGS)

    def _walk(self, body: LexborNode, skipper: Skipper | None) -> None:
        """Fill the lists. This is the hottest loop of a run, hence one function and local names."""
        nodes, tags, parents, blocks, ends = [body], ["body"], [0], [0], [0]
        self.nodes, self.tags, self.parents, self.blocks = nodes, tags, parents, blocks
        lines: list[list[Leaf]] = []
        line: list[Leaf] = []
        hints = [hint := Hint.NONE]
        self.ends, self.lines, self.hints = ends, lines, hints
        known_tags: dict[int, str] = {}  # One string a name is quicker to hash and to pickle.
        element = block = last_element = 0
        line_block = -1
        gap = last_text = ""
        node = body.first_child
        while True:
            while node is not None:
                text = node.text_content
                if text is None:
                    if (tag := known_tags.get(node.tag_id)) is None:
                        tag = known_tags[node.tag_id] = node.tag or ""
                    child = node.first_child
                    if is_block := tag in BLOCKS:
                        line_block = -1
                    if child is not None and tag not in _NOT_SHOWN:
                        if skipper:
                            hint = hint_of(node, tag)
                            if (
                                is_block
                                and (hint in SUSPECT or node.mem_id in skipper.beside_main)
                                and skipper.skips(node, tag, hint)
                            ):
                                node = node.next
                                continue
                        parents.append(element)
                        element = len(tags)
                        if is_block:
                            block = element
                        nodes.append(node)
                        tags.append(tag)
                        hints.append(hint)
                        blocks.append(block)
                        ends.append(0)
                        node = child
                        continue
                    if tag in _SPACERS:
                        gap = gap or " "
                elif not text or text.isspace():
                    gap = (gap + text) if len(gap) < 100 else gap
                else:
                    if block != line_block:
                        line_block = block
                        lines.append(line := [])
                    elif gap:
                        text = gap + text
                    elif (
                        text[0].isalnum()
                        and last_text[-1].isalnum()
                        and len(last_text) > 1
                        and parents[element] != last_element
                        and element not in (last_element, parents[last_element])
                    ):
                        # Style sheets set neighbouring elements apart, but for a drop capital.
                        text = " " + text
                    line.append((element, text))
                    gap, last_text, last_element = "", text, element
                node = node.next

            ends[element] = len(tags)
            if not element:
                return
            node, parent = nodes[element].next, parents[element]
            if last_element < element == len(tags) - 1:  # It held no text.
                del nodes[-1], tags[-1], hints[-1], parents[-1], blocks[-1], ends[-1]
            element, block = parent, blocks[parent]

    def _inside(self, tags: frozenset[str]) -> set[int]:
        """The elements with one of these tags, and all that they hold."""
        found: set[int] = set()
        for element in compress(count(), map(tags.__contains__, self.tags)):
            if element not in found:
                found.update(range(element, self.ends[element]))
        return found


def squeeze(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())


def trim_preformatted(text: str) -> str:
    """The text with its line breaks and indents, but no blank lines."""
    return "\n".join(filter(None, map(str.rstrip, text.splitlines())))


def head_of(tree: LexborHTMLParser) -> Head:
    return Head(_title(tree), _description(tree))


def _title(tree: LexborHTMLParser) -> str:
    node = tree.css_first("title:not(svg title)")
    return (squeeze(node.text()) if node else "") or _meta(tree, '[property="og:title" i]')


def _description(tree: LexborHTMLParser) -> str:
    return _meta(tree, '[name="description" i]') or _meta(
        tree, ':is([property="og:description" i], [name="og:description" i])'
    )


def _meta(tree: LexborHTMLParser, selector: str) -> str:
    node = tree.css_first(f'meta{selector}[content]:not([content=""])')
    return squeeze(node.attrs.sget("content")) if node else ""
