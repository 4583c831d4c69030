"""One site's term counts. They depend on no training set, so they are counted once and kept."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

COUNTS_VERSION = 1
"""Raised whenever the same terms would be counted or stored otherwise. No model depends on it."""

STOP_BIT = 1
"""Set in the hash of a stop word, clear in the hash of a term."""

Positions = Sequence[int] | NDArray[np.intp]


def row_sums(starts: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """The sum of the values from each start up to the next."""
    filled = starts[1:] > starts[:-1]
    sums = np.zeros(len(filled), values.dtype)
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums


class Counts(NamedTuple):
    """Sparse rows, one a page, over a site's own vocabulary, in the narrowest types that fit."""

    starts: NDArray[np.int64]
    """(pages + 1,). Page i owns the entries from starts[i] up to starts[i + 1]."""
    columns: NDArray[np.unsignedinteger[Any]]
    counts: NDArray[np.unsignedinteger[Any]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of distinct terms on each page."""
        return self.starts[1:] - self.starts[:-1]

    def page_sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Add up one value an entry into one a page."""
        return row_sums(self.starts, values)

    def matrix(self, values: NDArray[Any], width: int) -> sparse.csr_array:
        """(pages, width), with one value an entry in place of the counts."""
        entries = (values, self.columns.astype(np.int32), self.starts.astype(np.int32))
        return sparse.csr_array(entries, shape=(len(self.starts) - 1, width))

    def take(self, pages: NDArray[np.intp]) -> "Counts":
        lengths = self.lengths[pages]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(self.starts[pages] - starts[:-1], lengths) + np.arange(starts[-1])
        return Counts(starts, self.columns[entries], self.counts[entries])


@dataclass(frozen=True, eq=False)
class SiteTerms:
    """The pages of one site that have any term. There may be none."""

    site: str
    urls: tuple[str, ...]
    hashes: NDArray[np.int64]
    """The site's vocabulary, sorted. A term has the same hash on every site."""
    spellings: NDArray[np.uint8]
    """The site's commonest word for each hash, one a line, in UTF-8."""
    text: Counts
    """The paper's T: terms of the title, the description and the main text."""
    headings: Counts
    """The paper's H: terms of the title and the headings."""
    stop_words: Counts
    """The words that T leaves out."""
    word_counts: NDArray[np.int64]
    """(pages,). Running words behind T, stop words included."""
    structure: NDArray[np.float32]
    """(pages, 7). The paper's S."""
    inlinks: NDArray[np.float64]
    """(pages,). External inlinks or other outside weights. Not part of `to_bytes`."""

    def __len__(self) -> int:
        return len(self.urls)

    @property
    def word_count(self) -> int:
        return int(self.word_counts.sum())

    def words(self, terms: NDArray[np.intp] | None = None) -> list[str]:
        """A readable word for each of these positions in `hashes`, or for all."""
        terms = np.arange(len(self.hashes)) if terms is None else terms
        breaks = (self.spellings == ord("\n")).nonzero()[0]
        edges = np.concatenate([[-1], breaks, [len(self.spellings)]])
        spans = zip((edges[terms] + 1).tolist(), edges[terms + 1].tolist(), strict=True)
        text = self.spellings.tobytes()
        return [text[start:end].decode() for start, end in spans]

    def select(self, page_positions: Positions | NDArray[np.bool_]) -> "SiteTerms":
        """The pages at these positions, or under this mask. The vocabulary stays whole."""
        pages = np.arange(len(self))[list(page_positions)]
        return replace(
            self,
            urls=tuple(self.urls[page] for page in pages),
            text=self.text.take(pages),
            headings=self.headings.take(pages),
            stop_words=self.stop_words.take(pages),
            word_counts=self.word_counts[pages],
            structure=self.structure[pages],
            inlinks=self.inlinks[pages],
        )

    def to_bytes(self) -> bytes:
        """A JSON header and raw arrays, each padded so that it can be read in place."""
        arrays: list[NDArray[Any]] = [self.hashes, self.word_counts, self.structure.ravel()]
        arrays += [*self.text, *self.headings, *self.stop_words, self.spellings]
        layout = [(array.dtype.str, len(array)) for array in arrays]
        header = json.dumps([self.site, self.urls, layout]).encode()
        padded = [part + bytes(-len(part) % 8) for part in [header, *(a.tobytes() for a in arrays)]]
        return b"".join([len(header).to_bytes(8), *padded])

    @classmethod
    def from_bytes(cls, data: bytes) -> "SiteTerms":
        """Read what `to_bytes` wrote under the same COUNTS_VERSION, without copying the arrays."""
        end = 8 + int.from_bytes(data[:8])
        site, urls, layout = json.loads(data[8:end])
        arrays: list[NDArray[Any]] = []
        for dtype, length in layout:
            end += -end % 8
            arrays.append(np.frombuffer(data, dtype, length, end))
            end += arrays[-1].nbytes
        return cls(
            site=site,
            urls=tuple(urls),
            hashes=arrays[0],
            spellings=arrays[12],
            text=Counts(*arrays[3:6]),
            headings=Counts(*arrays[6:9]),
            stop_words=Counts(*arrays[9:12]),
            word_counts=arrays[1],
            structure=arrays[2].reshape(-1, 7),
            inlinks=np.zeros(len(urls)),
        )
