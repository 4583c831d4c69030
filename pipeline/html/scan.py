"""A first look at a page: its words and its links, in one streaming pass that builds no tree."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import frostwork

from sitecensus.pipeline.html.document import parse_html
from sitecensus.pipeline.html.embedded import embedded_paragraphs
from sitecensus.pipeline.html.limits import is_too_large
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.status import Status

# The scan searches all open elements at each stray end tag. A page with more tags than this is
# first rebuilt by the bounded parser, which leaves none.
MAX_UNCHECKED_TAGS = 30_000
# With more words than this, menus included, a page is not searched for text held as data.
_SHELL_WORDS = 300

# Each selector is tried on every tag, so the few tags that many of them are about are set aside.
_SCAN = (
    frostwork.Page()
    .field("title", "title::text")
    .field_join("text", ":not(script, style, title)::text", " ")
    .field("message_form", "textarea")
    .field_all("hrefs", ":is(a, area)::attr(href)")
    .field_all("nofollow_hrefs", 'a[rel*="nofollow" i]::attr(href)')
    .field("language", "html::attr(lang)")
    .field_all("hreflangs", "[hreflang][href]::attr(hreflang)")
    .field_all("hreflang_hrefs", "[hreflang][href]::attr(href)")
    .field("noscript_refresh", 'noscript meta[http-equiv="refresh" i]::attr(content)')
    .field_join("aside", ":is(meta, base, frame)")
)
_SCAN_ASIDE = (
    frostwork.Page()
    .field("description", 'meta[name="description" i]::attr(content)')
    .field("social_description", 'meta[property="og:description"]::attr(content)')
    .field("base", "base::attr(href)")
    .field_all("frames", "frame::attr(src)")
    .field_all("meta_names", "meta[name][content]::attr(name)")
    .field_all("meta_contents", "meta[name][content]::attr(content)")
    .field("refresh", 'meta[http-equiv="refresh" i]::attr(content)')
)


@dataclass(frozen=True, slots=True)
class PageScan:
    """What a page says and points to, template and all, as it is written."""

    title: str
    text: str
    description: str = ""
    embedded: str = ""
    """The text that a page with few words holds as data."""
    refusal: Status | None = None
    has_message_form: bool = False
    base: str | None = None
    hrefs: Sequence[str] = ()
    refresh: str | None = None
    nofollow_hrefs: Sequence[str] = ()
    frames: Sequence[str] = ()
    language: str = ""
    hreflangs: Sequence[tuple[str, str]] = ()
    """The language and target of each link that names its language."""
    metas: Sequence[tuple[str, str]] = ()
    """The name and content of each meta tag."""


def scan_page(page: RawPage) -> PageScan:
    """A page that is too large or cannot be read gives an empty scan, with the reason."""
    if is_too_large(page):
        return PageScan("", "", refusal=Status.TOO_LARGE)
    if page.title is not None:
        return PageScan(page.title, page.body)
    try:
        return _scan_html(page.body)
    except Exception:
        logging.getLogger(__name__).exception("cannot read %r", page.url)
        return PageScan("", "", refusal=Status.NOT_HTML)


def extract(fields: frostwork.Page, html: str) -> dict[str, Any]:
    """One streaming pass over a page, at a bounded cost."""
    data = html.encode(errors="replace")
    if len(data) > 3 * MAX_UNCHECKED_TAGS and data.count(b"<") > MAX_UNCHECKED_TAGS:
        data = (parse_html(html).html or "").encode()
    return fields.extract(data, encoding="utf-8").to_dict()


def _scan_html(html: str) -> PageScan:
    found = extract(_SCAN, html)
    found |= extract(_SCAN_ASIDE, found["aside"])
    is_shell = len(found["text"].split(maxsplit=_SHELL_WORDS)) <= _SHELL_WORDS
    return PageScan(
        title=found["title"] or "",
        text=found["text"],
        description=found["description"] or found["social_description"] or "",
        embedded="\n".join(embedded_paragraphs(html)) if is_shell else "",
        has_message_form=found["message_form"] is not None,
        base=found["base"],
        hrefs=found["hrefs"] + found["frames"],
        refresh=None if found["refresh"] == found["noscript_refresh"] else found["refresh"],
        nofollow_hrefs=found["nofollow_hrefs"],
        frames=found["frames"],
        language=found["language"] or "",
        hreflangs=list(zip(found["hreflangs"], found["hreflang_hrefs"], strict=False)),
        metas=list(zip(found["meta_names"], found["meta_contents"], strict=False)),
    )
