"""Caps on what one page may cost.

The HTML standard's tree builder cannot be stopped once it runs, and a small page can keep it busy
for hours or fill the memory. So the cost is estimated first, from above.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitecensus.pipeline.html.records import RawPage

MAX_CHARACTERS = 8 << 20
MAX_TAGS = 250_000
MAX_OPEN_ELEMENTS = 4000
MAX_ATTRIBUTES = 300_000
MAX_NAMES = 5000
MAX_COPIED_BYTES = 150_000_000
FEW_TAGS = 20_000
"""Even time that grows with the square of this many is short."""

_FEW_START_TAGS = 10_000  # A dozen new names in each of these take the parser a second or two.
_NODE_BYTES = 200
_WINDOW_BYTES = 32_768
# Ends whatever a window was cut in the middle of, then marks the innermost open element.
_PROBE = b">\"'>--></script></style></iframe></template></template><sitecensus-probe>"


def _compile(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


_SPACE = " \t\n\r\f"
_NAME = f"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_VALUE = f"""(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+)|)"""
_SEPARATORS = f"{_SPACE}/\"'".encode()
_ATTRIBUTE = _compile(f"({_NAME}){_VALUE}")
_TAG = _compile(f"</?[^{_SPACE}/>]++(?:[{_SPACE}/]*+{_NAME}{_VALUE})*+")
_GATHERING = "html|body"  # The attributes of all such tags gather on one element.
_GATHERING_TAG = _compile(f"(?i)<(?:{_GATHERING})")
_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_TAG = _compile(rf"(?i)<({_FORMATTING})(?![^\s/>])")

# What follows the name in a tag with a few plain attributes, and in one with short values too.
_PLAIN_VALUE = """(?:="[^"]*+"|='[^']*+'|=[#-&(-;?-~]++|)"""
_REST = rf"(?:>|(?:[ \n\t]++[-:@.0-9A-Z_a-z]++{_PLAIN_VALUE}){{0,12}}+[ /\n\t]*+>)"
_SHORT_REST = _REST.replace("]*+", "]{0,400}+").replace("]++", "]{1,400}+")
_INLINE = rf"[^<]*+</?(?!\1[\s/>])(?:span|img|br|{_FORMATTING}){_REST}"
_LINK_TAG = _compile(f"<a{_SHORT_REST}")
_PLAIN_TAG = _compile(f"<[a-z][-a-z1-6]*+{_REST}")
_UNUSUAL_TAG = _compile(
    rf"<(?!/[a-z1-6]++>|(?:div|li|p|span){_REST}|a{_SHORT_REST}"
    rf"|(?!(?:{_FORMATTING}|{_GATHERING})[\s/>])[a-z][-a-z1-6]*+{_REST}"
    rf"|({_FORMATTING}){_REST}(?:{_INLINE}){{0,8}}+[^<]*+</\1>)(?=/?[a-zA-Z])"
)


def is_too_large(page: RawPage) -> bool:
    """Whether a page is refused outright."""
    size = len(page.body)
    if size > MAX_CHARACTERS:
        return True
    return page.is_html and size > len("<p>") * MAX_TAGS and page.body.count("<") > MAX_TAGS


def build_tree(html: bytes) -> LexborHTMLParser:
    # With events on, each <option> rescans its <select>.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def is_affordable(html: bytes) -> bool:
    """Whether a tree will take little time and memory. What looks like a tag counts as one."""
    count = html.count(b"<")
    tags = _unusual_tags(html)
    if tags is None:
        return False
    is_long = count > FEW_TAGS
    links = Counter(_LINK_TAG.findall(html) if is_long else ())
    if _copied_bytes(tags + links) * count > MAX_COPIED_BYTES:
        return False
    if is_long or _has_many_start_tags(html, count):
        tags.update(_PLAIN_TAG.findall(html))
    return not _has_many_names(tags) and not (is_long and _leaves_much_open(html))


def _has_many_start_tags(html: bytes, count: int) -> bool:
    return (
        count > _FEW_START_TAGS and count - html.count(b"</") - html.count(b"<!") > _FEW_START_TAGS
    )


def _unusual_tags(html: bytes) -> Counter[bytes] | None:
    """Odd or crowded tags, and formatting that is not soon closed. None if they overlap much."""
    found: Counter[bytes] = Counter()
    room = 2 * len(html)
    for start in _UNUSUAL_TAG.finditer(html):
        if tag := _TAG.match(html, start.start()):
            found[tag[0]] += 1
            if (room := room - tag.end() + tag.start()) < 0:
                return None
    return found


def _copied_bytes(tags: Counter[bytes]) -> int:
    """Any tag can make the parser copy all unclosed formatting: three of a kind, and one link."""
    formatting = link = 0
    for tag, count in tags.items():
        if name := _FORMATTING_TAG.match(tag):
            size = len(tag) + _NODE_BYTES * len(_ATTRIBUTE.findall(tag))
            if name[1].lower() == b"a":
                link = max(link, size)
            else:
                formatting += min(count, 3) * size
    return formatting + link


def _has_many_names(tags: Counter[bytes]) -> bool:
    """The parser looks up each tag's and attribute's name among all that it has met."""
    most = {tag: n * (len(tag) - len(tag.translate(None, _SEPARATORS))) for tag, n in tags.items()}
    gathered = sum([most[tag] for tag in filter(_GATHERING_TAG.match, tags)])
    if sum(most.values()) <= 3 * FEW_TAGS and max([gathered, *most.values()]) <= FEW_TAGS / 2:
        return False  # Too few attributes to be worth reading.
    names: set[bytes] = set()
    attributes = 0
    for tag, count in tags.items():
        found = _ATTRIBUTE.findall(tag)
        names.update(found)
        attributes += count * (len(found) - 1)
        if len(names) > MAX_NAMES or attributes > MAX_ATTRIBUTES:
            return True
    return False


def _leaves_much_open(html: bytes) -> bool:
    """The parser searches its open elements at most tags. Ask it, a short window at a time."""
    depth = 0
    for start in range(0, len(html), _WINDOW_BYTES):
        probes = build_tree(html[start : start + _WINDOW_BYTES] + _PROBE).tags("sitecensus-probe")
        node = probes[-1] if probes else None
        while node is not None and node.tag != "body":
            node = node.parent
            depth += 1
        if not probes or depth > MAX_OPEN_ELEMENTS:
            return True
    return False
