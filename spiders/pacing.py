"""The pause between requests to one host: ours, its Crawl-delay, and more when it is busy."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitecensus.pipeline.status import Status
from sitecensus.spiders.downloads import FOR_ROBOTS, MAX_RETRY_AFTER_SECONDS, retry_after_seconds
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.robots import CRAWL_DELAY

# A host that wants a longer pause is left for a later crawl.
MAX_WAIT_SECONDS = 60
FIRST_BACKOFF_SECONDS = 1.0


@dataclass
class _Pace:
    """Times are on the monotonic clock."""

    last_request_at: float = -inf
    closed_until: float = -inf
    backoff_seconds: float = 0
    has_served: bool = False


class PacingMiddleware:
    """Holds a request back until its host has rested, counting from the end of the last answer."""

    def __init__(self, options: CrawlOptions) -> None:
        self._delay = options.delay
        self._paces = lru_cache(16 * options.concurrency)(lambda host: _Pace())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["CRAWL_OPTIONS"])

    async def process_request(self, request: Request) -> None:
        pace = self._pace(request)
        asked = request.meta.get(CRAWL_DELAY) or 0
        if asked > MAX_WAIT_SECONDS and not pace.has_served:
            asked = 0  # However long the delay between pages, it allows one.
        while True:
            pause = max(self._delay, asked, pace.backoff_seconds)
            wait = max(pace.last_request_at + pause, pace.closed_until) - monotonic()
            if wait <= 0:
                break
            if wait > max(MAX_WAIT_SECONDS, self._delay):
                seconds = min(wait, MAX_RETRY_AFTER_SECONDS)
                detail = f"asked to wait {seconds:.0f} s"
                raise FetchError(Status.RATE_LIMITED, detail, seconds, was_sent=False)
            await asyncio.sleep(wait)
        pace.last_request_at = monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        pace = self._pace(request)
        pace.last_request_at = monotonic()
        if response.status in (429, 503):
            pace.closed_until = max(pace.closed_until, monotonic() + retry_after_seconds(response))
            doubled = 2 * max(pace.backoff_seconds, self._delay)
            pace.backoff_seconds = min(max(doubled, FIRST_BACKOFF_SECONDS), MAX_WAIT_SECONDS)
        else:
            pace.backoff_seconds /= 2
            pace.has_served |= response.status < 300 and not request.meta.get(FOR_ROBOTS)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        # A file that is no page, or an answer that breaks off, has kept the host busy too.
        if isinstance(exception, FetchError) and exception.was_sent:
            self._pace(request).last_request_at = monotonic()

    def _pace(self, request: Request) -> _Pace:
        return self._paces(request.url.split("/", 3)[2])
