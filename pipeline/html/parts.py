"""A closer look at a short page: which of its words are its own, and what it asks for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import frostwork

from sitecensus.pipeline.html.scan import extract

_TEMPLATE = "nav, footer, select, svg, [role=navigation], [role=contentinfo]"
_SCAN = (
    frostwork.Page()
    .field_all("texts", ":not(script, style, title)::text")
    .field_all("template", f":is({_TEMPLATE}) ::text")
    .field_all("linked", "a[href] ::text")
    .field_all("unshown", ":is(noscript, template) ::text")
    .field_all("noscript", "noscript ::text")
    .field_all("inputs", "input::attr(type)")
    .field_all("buttons", "button ::text")
)


@dataclass(frozen=True, slots=True)
class PageParts:
    own: Sequence[str]
    """The text nodes that are shown outside menus and footers, and outside links if asked."""
    around: Sequence[str]
    """The other text nodes that are shown."""
    noscript: str
    has_controls: bool
    has_password: bool


def parts_of(html: str, links_are_menus: bool) -> PageParts:
    found = extract(_SCAN, html)
    unshown, template = Counter(found["unshown"]), Counter(found["template"])
    linked = Counter(found["linked"] if links_are_menus else ())
    own: list[str] = []
    around: list[str] = []
    for text, count in Counter(filter(str.strip, found["texts"])).items():
        shown = count - unshown.get(text, 0)
        in_menus = min(shown, max(template.get(text, 0), linked.get(text, 0)))
        own += [text] * (shown - in_menus)
        around += [text] * in_menus
    return PageParts(
        own=own,
        around=around,
        noscript=" ".join(found["noscript"]),
        has_controls=bool(found["inputs"] or found["buttons"]),
        has_password="password" in map(str.lower, found["inputs"]),
    )
