"""Crawling a list of sites."""

from typing import Any

from sitecensus.api.arguments import Sites, site_list
from sitecensus.pipeline.options import with_options
from sitecensus.pipeline.store.database import open_store
from sitecensus.spiders.arguments import CrawlArguments
from sitecensus.spiders.launch import CrawlSummary, crawl_due, crawl_sites
from sitecensus.spiders.options import CrawlOptions


@with_options(CrawlArguments)
def crawl(sites: "Sites | None" = None, *, top: int | None = None, **options: Any) -> CrawlSummary:
    """Crawl a list, or resume it. Without one, crawl the sites of earlier lists that are due."""
    settled = CrawlOptions(**options)
    if sites is None:
        return crawl_due(open_store(), settled)
    entries = site_list(sites, top).entries
    return crawl_sites(open_store(), entries, settled)
