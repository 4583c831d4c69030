"""What an element's tag, role and names say about its part in the page.

The word lists are model-written, from naming habits common across the web.
"""

import re
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Hint(IntEnum):
    """In rising order of the evidence against an element."""

    NONE = 0
    CONTENT = 1
    COMMENTS = 2
    HIDDEN = 3
    FURNITURE = 4
    FOLDED = 5
    """A panel that a click opens: hidden at first, yet content."""


def _all(hint: Hint, names: str) -> dict[str, Hint]:
    return dict.fromkeys(names.split(), hint)


_TAGS = {
    **_all(Hint.CONTENT, "article main"),
    **_all(Hint.FURNITURE, "nav aside footer menu dialog figcaption select textarea label button"),
    **_all(Hint.HIDDEN, "svg noscript video audio object canvas"),
}
_ROLES = {
    **_all(Hint.CONTENT, "main article"),
    **_all(Hint.FOLDED, "tabpanel"),
    **_all(
        Hint.FURNITURE,
        "navigation banner contentinfo complementary search dialog alertdialog menu menubar "
        "toolbar tooltip tablist listbox",
    ),
}
_WORDS = {
    **_all(Hint.FOLDED, "accordion faq"),
    **_all(Hint.COMMENTS, "comment comments disqus respond reviews"),
    **_all(
        Hint.FURNITURE,
        "nav navbar navigation navheader navfooter subnav topnav sidenav menu menus megamenu "
        "dropdown breadcrumb breadcrumbs pagination pager toolbar toc skip "
        "footer masthead sidebar rail aside "
        "share sharing social follow newsletter subscribe subscription signup login signin "
        "related recommended recommendations recirc trending popular promo promos "
        "ad ads advert advertisement advertising sponsor sponsored outbrain taboola "
        "cookie cookies consent gdpr modal popup popover tooltip overlay drawer flyout "
        "caption credit credits byline bio dateline timestamp tags copyright disclaimer legal footnotes "
        "feedback signature filter filters facet facets cart minicart btn button "
        "gallery slideshow",
    ),
}
_HIDING_CLASSES = frozenset(
    "sr-only visually-hidden visuallyhidden screen-reader-text headerlink".split()
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_CONTENT_NAME = re.compile(
    r"(article|story|entry|post|main|product)[-_]*(body|content|text|description)", re.I
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# "has-sidebar" and "tag-social" describe an element's state or topic, and "md:[&_nav]" its style.
_NOT_A_NAME = re.compile(r"(.*[-_])?(has|with|no|is|text)[-_]|(tag|category)-|.*[:\[]")
_LONGEST_NAMES = 300


def hint_of(node: LexborNode, tag: str) -> Hint:
    """The strongest hint that an element gives."""
    hint = _TAGS.get(tag, Hint.NONE)
    for name, value in node.attributes.items():
        if name == "class":
            if value and (found := _hint_of_names(value[:_LONGEST_NAMES])) > hint:
                hint = found
        elif name in _TELLING:
            hint = max(hint, _hint_of_attribute(name, value or "", tag))
    return hint


_TELLING = frozenset(("id", "role", "style", "hidden", "aria-hidden", "itemprop"))


def _hint_of_attribute(name: str, value: str, tag: str) -> Hint:
    if name == "id":
        # The id of a heading or section is often its title: "using-cookies".
        is_title = tag not in ("div", "ul", "table", "td", "form") or value.count("-") > 2
        return Hint.NONE if is_title else _hint_of_names(value[:_LONGEST_NAMES])
    if name == "role":
        return _ROLES.get(value, Hint.NONE)
    if name == "itemprop":
        return Hint.CONTENT if value in ("articleBody", "description") else Hint.NONE
    if name == "style":
        return Hint.HIDDEN if _HIDING_STYLE.search(value) else Hint.NONE
    return Hint.HIDDEN if name == "hidden" or value == "true" else Hint.NONE


@lru_cache(maxsize=16_384)
def _hint_of_names(names: str) -> Hint:
    return max(map(_hint_of_name, names.split()), default=Hint.NONE)


@lru_cache(maxsize=16_384)
def _hint_of_name(name: str) -> Hint:
    if name in _HIDING_CLASSES:
        return Hint.FURNITURE
    if _NOT_A_NAME.match(name):
        return Hint.NONE
    hint = Hint.CONTENT if _CONTENT_NAME.search(name) else Hint.NONE
    return max([hint, *(_WORDS.get(word.lower(), Hint.NONE) for word in _WORD.findall(name))])
