"""Lay a page out as its scripts would have left it, without running them."""

import re
from contextlib import suppress
from itertools import compress, islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitecensus.pipeline.html.embedded import LEAST_TOTAL_SIZE, embedded_paragraphs
from sitecensus.pipeline.pruning.hints import NEVER_CONTENT, Hint
from sitecensus.pipeline.pruning.layout import Layout
from sitecensus.pipeline.pruning.outline import head_of

_SHELL_SIZE = 400
"""A page that shows less than this outside its boilerplate is waiting for its scripts."""
_LONG_SIZE = 1500
_MOST_SEGMENTS = 2000
_NOT_HIGHLIGHTING = "pre pre, :not(pre, span, a, code, b, i, em, strong, var, font)"
_TOUCHING_WORDS = re.compile(r"\0(?<=\w\0)\w")


def render(tree: LexborHTMLParser, html: str) -> Layout:
    head = head_of(tree)
    _place_streamed_segments(tree)
    _drop_highlighting(tree)
    layout = Layout(tree, head)
    if _is_shell(layout) and (_show_noscript(tree) or _add_text(tree, embedded_paragraphs(html))):
        return Layout(tree, head)
    return layout


def _place_streamed_segments(tree: LexborHTMLParser) -> None:
    """React sends late parts hidden, as "S:1", for the marker "B:1" or "P:1" that came before."""
    markers = {marker.id: marker for marker in tree.tags("template") if marker.id}
    if not markers:
        return
    for segment in islice(tree.css('[id*="S:"]'), _MOST_SEGMENTS):
        name = segment.id or ""
        if boundary := markers.pop(name.replace("S:", "B:"), None):
            _drop_fallback(boundary)
        if marker := boundary or markers.pop(name.replace("S:", "P:"), None):
            if "hidden" in segment.attrs:
                del segment.attrs["hidden"]
            with suppress(SelectolaxError):  # It holds its own marker.
                marker.insert_before(segment, move=True)


def _drop_fallback(marker: LexborNode) -> None:
    """What stood in for a segment ("Loading") runs from its marker to a closing comment."""
    fallback: list[LexborNode] = []
    node = marker.next
    while node is not None and node.tag != "template":
        if node.is_comment_node and node.comment_content == "/$":
            for each in fallback:
                each.decompose(recursive=False)
            return
        fallback.append(node)
        node = node.next


def _drop_highlighting(tree: LexborHTMLParser) -> None:
    """Markup in code says nothing about it, and can be most of a manual's elements."""
    for code in tree.tags("pre"):
        if code.css_first(_NOT_HIGHLIGHTING):
            continue
        # A line's number needs its element to stay apart from the line's first word.
        if not _TOUCHING_WORDS.search(text := code.text(separator="\0")):
            for child in list(code.iter(include_text=True)):
                child.decompose(recursive=False)
            code.insert_child(text.replace("\0", ""))


def _is_shell(layout: Layout) -> bool:
    def shown_without(elements: list[int]) -> int:
        return sum(layout.sizes) - sum(compress(layout.sizes, layout.lines_within(elements)))

    if shown_without(layout.suspects) >= _SHELL_SIZE:
        return False
    sizes = layout.totals(layout.sizes)
    # A long element may be misnamed content.
    aside = [
        element
        for element in layout.suspects
        if layout.hints[element] is Hint.HIDDEN
        or sizes[element] < _LONG_SIZE
        or layout.tags[element] in NEVER_CONTENT
    ]
    return shown_without(aside) < _SHELL_SIZE


def _show_noscript(tree: LexborHTMLParser) -> bool:
    """Show those that say more than "please turn on JavaScript"."""
    first = islice(tree.tags("noscript"), 20)
    long = [node for node in first if len(node.text(strip=True).encode()) >= LEAST_TOTAL_SIZE]
    for node in long:
        node.unwrap()
    return bool(long)


def _add_text(tree: LexborHTMLParser, paragraphs: list[str]) -> bool:
    if not paragraphs or tree.body is None:
        return False
    article = tree.create_node("article")
    for text in paragraphs:
        paragraph = tree.create_node("p")
        paragraph.insert_child(text)
        article.insert_child(paragraph, move=True)
    tree.body.insert_child(article, move=True)
    return True
