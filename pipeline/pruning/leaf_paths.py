"""The site paper's pruning (section III-C): drop the leaves that many of a site's pages share."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, compress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.pruning.outline import (
    Head,
    Kept,
    Outline,
    head_of,
    squeeze,
    trim_preformatted,
)

MAX_PAGES_PER_LEAF = 15


class _Page(NamedTuple):
    """What is needed of an outline, without the parsed tree that it holds in memory."""

    head: Head
    leaves: list[tuple[int, int, str]]
    """The line, element and text of each."""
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
    leaves = [(number, *leaf) for number, line in enumerate(outline.lines) for leaf in line]
    hashes = [hash((paths[element], text.strip())) for _, element, text in leaves]
    return _Page(head_of(tree), leaves, hashes, outline.in_heading, outline.preformatted)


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
    is_own = [key not in template for key in page.keys]
    own = compress(enumerate(page.leaves), is_own) if any(is_own) else enumerate(page.leaves)
    runs: list[tuple[int, list[str]]] = []
    last_line = last_position = -1
    for position, (line, element, text) in own:
        if line != last_line:
            runs.append((element, texts := [text]))
            last_line = line
        else:
            # A pruned leaf must not fuse the words on either side of it.
            texts.append(text if position == last_position + 1 else " " + text)
        last_position = position

    blanks = {name: "" for name, key in _head_keys(page.head).items() if key in template}
    kept = Kept(page.head._replace(**blanks) if any(is_own) else page.head, [], [])
    for element, texts in runs:
        tidy = trim_preformatted if element in page.preformatted else squeeze
        kept.lines.append(tidy("".join(texts)))
        if element in page.in_heading:
            kept.headings.append(kept.lines[-1])
    return kept
