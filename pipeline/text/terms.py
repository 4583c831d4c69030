"""Text to terms, and a site's pages to term counts."""

import threading
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.addresses import hash64
from pipeline.text.records import PageText
from pipeline.text.site_terms import KIND_BITS, MARK, TERM, Counts, SiteTerms
from pipeline.text.words import MAX_WORD_LENGTH, Token, stem, tokens_of

# About 150 MB. Past it the lexicon starts again, so memory stays flat over any number of sites.
_MAX_REMEMBERED = 600_000


def terms_of(text: str) -> list[str]:
    """The Porter stems of a text's words, in order, without stop words."""
    return [term for chunk in text.split() for term in _chunk_terms(chunk)]


def count_terms(site: str, pages: Sequence[PageText]) -> SiteTerms:
    """Count a site's pages, dropping those without a term."""
    with _lexicon.lock:
        _lexicon.forget_if_full()
        body = [_lexicon.encode(f"{p.title} {p.description} {p.text}") for p in pages]
        heads = [_lexicon.encode(f"{p.title} {p.headings}") for p in pages]
        rows, tokens, counts = _tally(body + heads)
        hashes, columns, spellings = _lexicon.vocabulary(tokens, counts)

    # Words with one stem become one entry here.
    keys, counts = _merge(rows << 32 | columns, counts)
    rows, columns = keys >> 32, keys & 0xFFFFFFFF
    kinds = (hashes & KIND_BITS)[columns]
    in_body, is_term = rows < len(pages), kinds == TERM

    def part(mask: NDArray[np.bool_], first_row: int = 0) -> Counts:
        starts = np.searchsorted(rows[mask], first_row + np.arange(len(pages) + 1))
        return Counts(starts, _narrow(columns[mask]), _narrow(counts[mask]))

    words = np.bincount(rows, counts * (kinds != MARK), len(pages))[: len(pages)]
    counted = SiteTerms(
        site=site,
        urls=tuple(page.url for page in pages),
        hashes=hashes,
        spellings=spellings,
        text=part(in_body & is_term),
        headings=part(~in_body & is_term, len(pages)),
        style=part(in_body & ~is_term),
        word_counts=words.astype(np.int64),
        structure=np.array([page.structure for page in pages], np.float32).reshape(-1, 7),
        inlinks=np.zeros(len(pages)),
    )
    has_terms = counted.text.lengths > 0
    return counted if has_terms.all() else counted.select(has_terms)


@lru_cache(maxsize=1 << 16)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    return tuple(stem(word) for kind, word in tokens_of(chunk) if kind == TERM)


class _Lexicon(dict[str, bytes]):
    """Each chunk seen so far and its packed token numbers, so that known text runs no Python."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.numbers: dict[Token, bytes] = {}
        self.words: list[str] = []
        self.hashes = array("q")
        self.tie_breaks = array("q")

    def encode(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.split()))

    def __missing__(self, chunk: str) -> bytes:
        packed = b"".join([self.numbers.get(t) or self._add(t) for t in tokens_of(chunk)])
        if len(chunk) <= MAX_WORD_LENGTH:
            self[chunk] = packed
        return packed

    def _add(self, token: Token) -> bytes:
        kind, word = token
        spelled = hash64(word.encode())
        term = stem(word) if kind == TERM else word
        hashed = spelled if term == word else hash64(term.encode())
        self.numbers[token] = packed = len(self.words).to_bytes(4, "little")
        self.words.append(word)
        self.hashes.append(hashed & ~KIND_BITS | kind)
        self.tie_breaks.append(spelled & 0xFFFFFF)
        return packed

    def vocabulary(
        self, tokens: NDArray[np.int64], counts: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.intp], bytes]:
        """The tokens' sorted hashes, each token's place among them, and a word for each hash."""
        distinct, _ = _runs(np.sort(tokens))
        lookup = np.empty(len(self.words), np.intp)
        lookup[distinct] = np.arange(len(distinct))
        at = lookup[tokens]
        hashes, places = np.unique(np.asarray(self.hashes)[distinct], return_inverse=True)
        # Ties go by the word's own hash, so that the choice owes nothing to sites counted earlier.
        merit = np.bincount(at, counts).astype(np.int64) << 24
        order = np.argsort(merit | np.asarray(self.tie_breaks)[distinct])
        ranks = np.zeros(len(hashes), np.intp)
        np.maximum.at(ranks, places[order], np.arange(len(order)))
        words = map(self.words.__getitem__, distinct[order[ranks]].tolist())
        return hashes, places[at], "\n".join(words).encode()

    def forget_if_full(self) -> None:
        if len(self) + len(self.words) > _MAX_REMEMBERED:
            self.clear()
            self.numbers.clear()
            del self.words[:], self.hashes[:], self.tie_breaks[:]


_lexicon = _Lexicon()


def _tally(texts: list[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The row, token number and count of each distinct token of each encoded text."""
    rows = np.repeat(np.arange(len(texts)) << 32, [len(text) // 4 for text in texts])
    keys, starts = _runs(np.sort(rows | np.frombuffer(b"".join(texts), "<u4")))
    return keys >> 32, keys & 0xFFFFFFFF, np.diff(starts, append=len(rows))


def _merge(
    keys: NDArray[np.int64], counts: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    order = np.argsort(keys)
    distinct, starts = _runs(keys[order])
    return distinct, np.add.reduceat(counts[order], starts)


def _runs(ordered: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The distinct values of a sorted array, and where each starts."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(first)
    return ordered[starts], starts


def _narrow(values: NDArray[np.int64]) -> NDArray[np.unsignedinteger[Any]]:
    return values.astype(np.min_scalar_type(values.max(initial=0)))
