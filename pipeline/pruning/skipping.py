"""Step over plain boilerplate unread. Menus and footers are three quarters of a page's elements."""

from math import inf

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecensus.pipeline.pruning.hints import NEVER_CONTENT, SUSPECT, Hint

_MOST_UNLINKED_SIZE = 1000  # With more text than this, an element may be misnamed content.
_MOST_REFUSALS = 30  # Each look costs a pass over the element, which nesting would multiply.
_MENU_LINKS = 200  # Reading this many costs as much as the rest of a usual page.
_MENU_LINK_SHARE = 0.9
_MENU_SIZE = -1  # Such a menu does not even rival a page that has no sentences.


class Skipper:
    """Decides what a walk may skip on one page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.beside_main = _beside(_declared_main(tree))
        """One of these that is a long run of links is a menu, whatever its name."""
        self._holds_h1 = _ancestry(tree.tags("h1"))
        self._sizes: dict[int, float] = {}
        self._refusals = 0
        self._limit = inf

    def skips(self, node: LexborNode, tag: str, hint: Hint) -> bool:
        """For a block that is suspect, or beside the main part."""
        if (key := node.mem_id) not in self._sizes:
            self._sizes[key] = inf if key in self._holds_h1 else self._size(node, tag, hint)
        return self._sizes[key] < self._limit

    def relent(self, sentences: int, has_text: bool) -> bool:
        """After a walk: whether it skipped too much, so that the next walk will skip less."""
        sizes = [size for size in self._sizes.values() if size < inf]
        if not sizes or (sentences > max(sizes) and has_text):
            return False
        self._limit = 0 if has_text else -inf
        return True

    def _size(self, node: LexborNode, tag: str, hint: Hint) -> float:
        """The text that skipping would lose, less the links of a long element."""
        if hint not in SUSPECT:
            return _MENU_SIZE if _is_menu(node) else inf
        if tag in NEVER_CONTENT:
            return 0
        if self._refusals > _MOST_REFUSALS:
            return inf
        size = len(node.text(strip=True))
        if size > _MOST_UNLINKED_SIZE:
            size = max(0, size - _text_size(node.css("a, script, style")))
        self._refusals += size > _MOST_UNLINKED_SIZE
        return inf if size > _MOST_UNLINKED_SIZE else size


def _is_menu(node: LexborNode) -> bool:
    if len(links := node.css("a")) < _MENU_LINKS:
        return False
    size, linked = len(node.text(strip=True)), _text_size(links)
    return linked > _MENU_LINK_SHARE * size and size - linked <= _MOST_UNLINKED_SIZE


def _text_size(nodes: list[LexborNode]) -> int:
    return sum([len(node.text(strip=True)) for node in nodes])


def _declared_main(tree: LexborHTMLParser) -> LexborNode | None:
    """What the page calls its main part, if a heading bears that out."""
    main = tree.css_first("main, [role=main], #main")
    return main if main and main.css_first("h1, h2, h3, h4") else None


def _ancestry(nodes: list[LexborNode]) -> set[int]:
    """The ids of these nodes and of all that hold them."""
    found: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _beside(node: LexborNode | None) -> set[int]:
    """The ids of the largest elements that neither hold a node nor lie in it."""
    found: set[int] = set()
    while node is not None and (parent := node.parent) is not None:
        found.update({sibling.mem_id for sibling in parent.iter()} - {node.mem_id})
        node = parent
    return found
