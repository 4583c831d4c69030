"""Send one request through Scrapy's downloader, and read the headers of its answer."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from string import punctuation
from urllib.parse import quote

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from pipeline.status import Status
from pipeline.text.links import Link, resolve
from spiders.failures import FetchError, http_failure
from spiders.handler import FILE_BYTES

MAX_REDIRECTS = 10
MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600
FOR_ROBOTS = "for_robots"
"""A request's meta key: it fetches the rules, so they cannot apply to it."""

_REDIRECTS = (301, 302, 303, 307, 308)


def request_for(url: str, headers: Mapping[str, str] | None = None, **meta: object) -> Request:
    """`url` comes from `resolve`, so Scrapy need not escape it again."""
    return Request(url, headers=headers, meta={"verbatim_url": True, **meta})


async def download_file(
    engine: ExecutionEngine, url: str, max_bytes: int, for_robots: bool = False
) -> bytes:
    """The start of a file, through any redirects. Raises FetchError."""
    for _ in range(MAX_REDIRECTS + 1):
        request = request_for(url, None, **{FILE_BYTES: max_bytes, FOR_ROBOTS: for_robots})
        response = await engine.download_async(request)
        if response.status < 300:
            return response.body
        if not (target := redirect_target(response)):
            raise http_failure(response.status, retry_after_seconds(response))
        url = target.url
    raise FetchError(Status.REDIRECT_LOOP, "too many redirects")


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1") if value else None


def redirect_target(response: Response) -> Link | None:
    """Where a redirect leads, if that is a web address."""
    if response.status in _REDIRECTS and (location := response.headers.get("Location")):
        return resolve(response.url, quote(location, safe=punctuation))
    return None


def retry_after_seconds(response: Response) -> float:
    """How long a busy server asks to be left alone, or 0."""
    if response.status not in (429, 503) or not (value := header(response, "Retry-After")):
        return 0
    try:
        if value.strip().isdecimal():
            seconds = float(value)
        else:
            date = parsedate_to_datetime(value)
            seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
