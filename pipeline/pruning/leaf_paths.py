"""The site paper's pruning (section III-C): drop the leaves that many of a site's pages share."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.pruning.outline import (
    Head,
    Kept,
    Leaf,
    Outline,
    head_of,
    squeeze,
    trim_preformatted,
)

MAX_PAGES_PER_LEAF = 15


class _Page(NamedTuple):
    """What is needed of an outline, without the parsed tree that it holds in memory."""

    head: Head
    lines: list[list[Leaf]]
    keys: list[int]
    in_heading: set[int]
    preformatted: set[int]


def read(tree: LexborHTMLParser, html: str) -> _Page:
    """A leaf is its root-to-leaf tag path together with its text, less the space around it."""
    outline = Outline(tree)
    # Hashes keep a path's cost independent of its depth; at 64 bits they do not collide.
    paths = [0] * len(outline.tags)
    for element, (parent, tag) in enumerate(zip(outline.parents, outline.tags, strict=True)):
        paths[element] = hash((paths[parent], tag))
    hashes = [hash((paths[e], text.strip())) for line in outline.lines for e, text in line]
    return _Page(head_of(tree), outline.lines, hashes, outline.in_heading, outline.preformatted)


def keys(page: _Page, head_too: bool = True) -> set[int]:
    """With `head_too`, the title and the description are leaves like any other."""
    return {*page.keys, *(_head_keys(page.head).values() if head_too else ())}


def shared(pages: Iterable[set[int]]) -> set[int]:
    counts = Counter(chain.from_iterable(pages))
    return {key for key, count in counts.items() if count > MAX_PAGES_PER_LEAF}


def _head_keys(head: Head) -> dict[str, int]:
    return {name: hash((name, getattr(head, name))) for name in ("title", "description")}


def without(page: _Page, template: set[int]) -> Kept:
    """Departs from the paper in one way: a page that would lose its whole body loses nothing."""
    if template.issuperset(page.keys):
        template = set()
    blanks = {name: "" for name, key in _head_keys(page.head).items() if key in template}
    kept = Kept(page.head._replace(**blanks), [], [])
    leaf_keys = iter(page.keys)
    for line in page.lines:
        texts: list[str] = []
        for element, text in line:
            if next(leaf_keys) not in template:
                if not texts:
                    first, gap = element, ""
                texts.append(gap + text)
                gap = ""
            else:
                gap = " "  # A pruned leaf must not fuse the words on either side of it.
        if texts:
            tidy = trim_preformatted if first in page.preformatted else squeeze
            kept.lines.append(tidy("".join(texts)))
            if first in page.in_heading:
                kept.headings.append(kept.lines[-1])
    return kept
