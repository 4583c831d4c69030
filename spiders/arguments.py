"""The crawl options as commands and functions take them. `options.py` adds the settings."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le, MaxLen


@dataclass(frozen=True, kw_only=True)
class CrawlArguments:
    """Crawl options (each is also a setting, such as SITECENSUS_DELAY).

    Args:
        delay: Seconds between requests to one host.
        max_pages: Pages to keep from each site. Unless it is given, an estimate may stop sooner.
        allow_private: Also fetch from private, loopback and link-local addresses.
        contact: A URL or e-mail address, in ASCII, that site owners see in the user agent.
        timeout: Seconds to allow one request.
        concurrency: Sites to crawl at once.
        refresh_days: Days after which a stored site is stale.
        retry_failed: Try every failed site again, even where that is unlikely to help.
        tdm_rights: You have the right to mine sites that reserve text and data mining.
    """

    delay: Annotated[float, Ge(0), Le(3600)] = 1.0
    max_pages: Annotated[int, Ge(1), Le(100_000)] = 100
    allow_private: bool = False
    contact: Annotated[str, MaxLen(200)] = ""
    timeout: Annotated[float, Gt(0), Le(3600)] = 30.0
    concurrency: Annotated[int, Ge(1), Le(2000)] = 512
    refresh_days: Annotated[float, Ge(0), Le(36_500)] = 30.0
    retry_failed: bool = False
    tdm_rights: bool = False
