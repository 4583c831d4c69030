"""Remove a site's template from its pages.

Every pruner reads each page alone, counts what the site's pages share, and then prunes each page
alone by those counts. So the first and the last step can run anywhere, in any order.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from sitecensus.pipeline.html.limits import is_too_large
from sitecensus.pipeline.html.records import PageText, RawPage
from sitecensus.pipeline.pruning import leaf_paths
from sitecensus.pipeline.pruning.boilerplate import Repetition, repeatable
from sitecensus.pipeline.pruning.main_text import keep_main_text
from sitecensus.pipeline.pruning.outline import Kept
from sitecensus.pipeline.pruning.rendering import render
from sitecensus.pipeline.status import Status

log = logging.getLogger(__name__)

PRUNER_VERSION = 7
"""Stored results are reused until this changes: raise it with any change to the output."""

Pruner = Literal["main_text", "shared_leaves", "shared_body_leaves"]


class Steps(NamedTuple):
    read: Callable[[str], Any]
    """From HTML to the pruner's own form of a page."""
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


def prune_site(pages: Sequence[RawPage], pruner: Pruner = "main_text") -> list[PageText]:
    """The main text of each page of one site, in the order given, which affects no result.

    Pages of plain text pass through. A page that has any text keeps some. One that is too large
    or cannot be read is left empty, with the reason, and affects no other.
    """
    steps = STEPS[pruner]
    read = [read_page(page, steps) for page in pages]
    shared = steps.shared(steps.parts(page.content) for page in read if isinstance(page, Unpruned))
    return [warn_if_refused(prune_page(page, shared, steps)) for page in read]


def read_page(page: RawPage, steps: Steps) -> Unpruned | PageText:
    """Plain text and refused pages are finished at once."""
    url = _storable(page.url)
    if not page.is_html:
        return PageText(url, _storable(page.title or ""), _storable(page.body))
    if is_too_large(page):
        return PageText(url, "", "", refusal=Status.TOO_LARGE)
    try:
        return Unpruned(url, steps.read(page.body))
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
        structure=kept.head.structure,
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
