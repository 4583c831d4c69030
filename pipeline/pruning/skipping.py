"""Step over plain boilerplate unread. Menus and footers are three quarters of a page's elements."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecensus.pipeline.pruning.hints import NEVER_CONTENT, SUSPECT, Hint

_MOST_UNLINKED_SIZE = 1000  # With more text than this, an element may be misnamed content.
_MOST_REFUSALS = 30  # Each look costs a pass over the element, which nesting would multiply.
_MENU_LINKS = 200  # Reading this many costs as much as the rest of a usual page.
_MENU_LINK_SHARE = 0.9


class Skipper:
    """Decides what a walk may skip on one page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.beside_main = _beside(_declared_main(tree))
        """One of these that is a long run of links is a menu, whatever its name."""
        self._holds_h1 = _ancestry(tree.tags("h1"))
        self._skips_suspects = self._skips_menus = True
        self._largest_size = -1
        """The most text in any one skipped suspect, less the links of a long one."""
        self._menus: dict[int, bool] = {}
        self._refusals = 0

    def skips(self, node: LexborNode, tag: str, hint: Hint) -> bool:
        """For a block that is suspect, or beside the main part."""
        if (key := node.mem_id) in self._holds_h1:
            return False
        if hint in SUSPECT:
            return self._skips_suspects and self._says_little(node, tag)
        if key not in self._menus:
            self._menus[key] = _is_menu(node)
        return self._skips_menus and self._menus[key]

    def relent(self, sentences: int, has_text: bool) -> bool:
        """After a walk: whether it skipped too much, so that the next walk will skip less."""
        self._skips_menus = has_text
        self._skips_suspects = has_text and sentences > self._largest_size
        return not self._skips_suspects

    def _says_little(self, node: LexborNode, tag: str) -> bool:
        if self._refusals > _MOST_REFUSALS:
            return False
        size = 0 if tag in NEVER_CONTENT else len(node.text(strip=True))
        if size > _MOST_UNLINKED_SIZE:
            size -= sum([len(inner.text(strip=True)) for inner in node.css("a, script, style")])
        if size > _MOST_UNLINKED_SIZE:
            self._refusals += 1
            return False
        self._largest_size = max(self._largest_size, size, 0)
        return True


def _is_menu(node: LexborNode) -> bool:
    if len(links := node.css("a")) < _MENU_LINKS:
        return False
    size = len(node.text(skip_empty=True))
    linked = sum([len(link.text(skip_empty=True)) for link in links])
    return linked > _MENU_LINK_SHARE * size and size - linked <= _MOST_UNLINKED_SIZE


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
