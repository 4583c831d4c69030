"""The words and pages behind an estimate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.audience.estimates import Evidence, Push
from pipeline.audience.shares import Floats
from pipeline.text.profiles import word_weights
from pipeline.text.site_terms import STOP_BIT, SiteTerms
from pipeline.text.vectors import NO_TERM, inverse

WORDS_SHOWN = 10
PAGES_SHOWN = 3


def explain_site(
    site: SiteTerms, terms: NDArray[np.intp], pushes: Floats, page_weights: Floats
) -> list[Evidence]:
    """Evidence for each group, from the (features, groups) pushes of the features of `terms`.

    Stop words are left out: every site has them, so their push alone says little.
    """
    shown = (terms != NO_TERM) & (site.hashes[terms] & STOP_BIT == 0)
    terms, size = terms[shown], len(site.hashes)
    by_word = np.stack([np.bincount(terms, column, size) for column in pushes[shown].T])
    by_page = _shared_out(by_word, site, page_weights)
    words = site.words()
    ranked = zip(
        _strongest(by_word, words, WORDS_SHOWN, 1),
        _strongest(by_word, words, WORDS_SHOWN, -1),
        _strongest(by_page, site.urls, PAGES_SHOWN, 1),
        _strongest(by_page, site.urls, PAGES_SHOWN, -1),
        strict=True,
    )
    return [Evidence(*lists) for lists in ranked]


def _shared_out(by_word: Floats, site: SiteTerms, page_weights: Floats) -> Floats:
    """Each word's push, split among the pages by how much of the word's use each accounts for."""
    use = site.text.matrix(site.text.counts.astype(float), len(site.hashes))
    scales = word_weights(site, page_weights)
    by_page: Floats = (use @ (by_word * inverse(use.T @ scales)).T).T * scales
    return by_page


def _strongest(
    pushes: Floats, names: Sequence[str], count: int, sign: int
) -> list[tuple[Push, ...]]:
    count = min(count, pushes.shape[1])
    lists = []
    for row in -sign * pushes:
        top = row.argpartition(count - 1)[:count]
        ranked = sorted(zip(row[top].tolist(), top.tolist(), strict=True))
        lists.append(tuple(Push(names[at], -sign * size) for size, at in ranked if size < 0))
    return lists
