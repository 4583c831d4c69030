"""Remove a site's template from its pages.

Every pruner reads each page alone, counts what the site's pages share, and then prunes each page
alone by those counts. So the first and the last step can run anywhere, in any order.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.html.document import parse_html
from sitecensus.pipeline.html.limits import is_too_large
from sitecensus.pipeline.html.records import PageText, RawPage, Structure
from sitecensus.pipeline.pruning import leaf_paths
from sitecensus.pipeline.pruning.boilerplate import Repetition, repeatable
from sitecensus.pipeline.pruning.main_text import keep_main_text
from sitecensus.pipeline.pruning.outline import Kept
from sitecensus.pipeline.pruning.rendering import render
from sitecensus.pipeline.pruning.structure import structure_of
from sitecensus.pipeline.status import Status

log = logging.getLogger(__name__)

PRUNER_VERSION = 8
"""Stored results are reused until this changes: raise it with any change to the output."""

Pruner = Literal["main_text", "shared_leaves", "shared_body_leaves"]


class Steps(NamedTuple):
    read: Callable[[LexborHTMLParser, str], Any]
    """From a tree, which it may change, and its HTML to the pruner's own form of a page."""
    parts: Callable[[Any], Any]
    """What other pages may share with such a page."""
    shared: Callable[[Iterable[Any]], Any]
    """From the parts of every page to what they do share."""
    keep: Callable[[Any, Any], Kept]
    """From a page and what the site shares to the page's own lines."""


_LEAVES = Steps(leaf_paths.read, leaf_paths.keys, leaf_paths.shared, leaf_paths.without)
STEPS: dict[Pruner, Steps] = {
    "main_text": Steps(render, repeatable, Repetition, keep_main_text),
    "shared_leaves": _LEAVES,
    "shared_body_leaves": _LEAVES._replace(parts=partial(leaf_paths.keys, head_too=False)),
}


class Unpruned(NamedTuple):
    url: str
    content: Any
    structure: Structure


def prune_site(pages: Sequence[RawPage], pruner: Pruner = "main_text") -> list[PageText]:
    """The main text of each page of one site, in the order given, which affects no result.

    Pages of plain text pass through. A page that has any text keeps some. One that is too large
    or cannot be read is left empty, with the reason, and affects no other.
    """
    steps = STEPS[pruner]
    read = [read_page(page, steps) for page in pages]
    shared = steps.shared(steps.parts(page.content) for page in read if isinstance(page, Unpruned))
    return [warn_if_refused(prune_page(page, shared, steps)) for page in read]


def read_page(page: RawPage, steps: Steps, with_structure: bool = True) -> Unpruned | PageText:
    """Plain text and refused pages are finished at once."""
    url = _storable(page.url)
    if not page.is_html:
        return PageText(url, _storable(page.title or ""), _storable(page.body))
    if is_too_large(page):
        return PageText(url, "", "", refusal=Status.TOO_LARGE)
    try:
        tree = parse_html(page.body)
        structure = structure_of(tree, len(page.body)) if with_structure else Structure()
        return Unpruned(url, steps.read(tree, page.body), structure)
    except Exception:
        return _failed(url)


def prune_page(page: Unpruned | PageText, shared: object, steps: Steps) -> PageText:
    if isinstance(page, PageText):
        return page
    try:
        kept = steps.keep(page.content, shared)
    except Exception:
        return _failed(page.url)
    return PageText(
        url=page.url,
        title=kept.head.title,
        text="\n".join(kept.lines),
        description=kept.head.description,
        headings="\n".join(kept.headings),
        structure=page.structure,
    )


def warn_if_refused(page: PageText) -> PageText:
    if page.refusal:
        log.warning("Left out %r: %s", page.url, page.refusal)
    return page


def _failed(url: str) -> PageText:
    log.debug("cannot prune %r", url, exc_info=True)
    return PageText(url, "", "", refusal=Status.NOT_HTML)


def _storable(text: str) -> str:
    """Without NULs and lone surrogates, which Postgres refuses and parsing drops from HTML."""
    return text.replace("\0", "").encode(errors="ignore").decode()
