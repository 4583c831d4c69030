"""Whether more of a site's pages would change its estimate."""

from math import sqrt

import numpy as np

from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.status import Status

# Standard errors of the least certain share. On half of the benchmark's sites, these were the
# loosest tried that kept every share within 2 points of the full crawl's on nine sites in ten.
MAX_ERROR_OF_PAGES = 0.0075
MAX_ERROR_OF_SITE = 1.5 * MAX_ERROR_OF_PAGES
_PARTS = 4


def is_settled(model: AudienceModel, site: SiteTerms, budget: int) -> bool:
    """Whether the pages agree, one by one and pooled, given that a full crawl reads `budget`."""
    count = len(site)
    if count < 2 * _PARTS:
        return False
    unread = sqrt(max(1 - count / budget, 0))
    parts = np.arange(count) % _PARTS
    pooled = model.predict_shares([site.select(parts != part) for part in range(_PARTS)])
    # The jackknife's error, from leaving out each part in turn.
    error = unread * pooled.shares.std(axis=0).max() * sqrt(_PARTS - 1)
    if error > MAX_ERROR_OF_SITE or any(status is not Status.OK for status in pooled.statuses):
        return False
    pages = model.predict_shares([site.select([page]) for page in range(count)]).shares
    return bool(unread * pages.std(axis=0, ddof=1).max() / sqrt(count) <= MAX_ERROR_OF_PAGES)
