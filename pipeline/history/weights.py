"""How much each page counts in a profile."""

from collections.abc import Sequence

import numpy as np

from sitecensus.pipeline.history.matrices import numbered
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.support import Filed
from sitecensus.pipeline.models.shares import Floats

MAX_SITE_SHARE = 0.2
# A search says what its author wanted. A page may only have been put in front of them.
SEARCH_WEIGHT = 2


def page_weights(pages: Sequence[Page]) -> Floats:
    """The paper's 1 + ln(visits), scaled down on any site that would hold over a fifth of it.

    A site's pages with one title are one page, and share its weight.
    """
    visits = np.array([page.visits for page in pages], np.float64)
    titles = numbered((page.site, page.title or page.url, page.is_search) for page in pages)
    together = np.bincount(titles, visits)[titles]
    weights = (1 + np.log(together)) * visits / together
    weights[[page.is_search for page in pages]] *= SEARCH_WEIGHT
    sites = numbered(page.site for page in pages)
    totals = np.asarray(np.bincount(sites, weights), np.float64)
    return np.asarray(weights * np.minimum(1, _cap(totals) / totals)[sites])


def filed_weights(filed: Sequence[Filed]) -> Floats:
    """Page weights in which no little-known site outweighs the rest of an interest."""
    weights = page_weights([one.page for one in filed])
    interests = numbered(one.interest for one in filed)
    parts = numbered((one.interest, one.little_known) for one in filed)
    own = np.bincount(parts, weights)[parts]
    rest = np.bincount(interests, weights)[interests] - own
    is_little_known = [bool(one.little_known) for one in filed]
    return np.where(is_little_known, weights * np.minimum(1, rest / own), weights)


def _cap(totals: Floats) -> float:
    """The c that is the allowed share of the sum of min(total, c). Few sites may each hold more."""
    share = max(MAX_SITE_SHARE, 2 / (len(totals) + 1))
    largest = np.sort(totals)[::-1]
    rest, room = largest[::-1].cumsum()[::-1], 1 - share * np.arange(len(totals))
    return float(np.min(share * rest[room > 1e-9] / room[room > 1e-9], initial=np.inf))
