"""Send a request through Scrapy's middlewares, again if that may help, and read its answer."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from sitecensus.pipeline.html.decoding import decode_html
from sitecensus.pipeline.html.links import resolve
from sitecensus.pipeline.html.notices import page_status
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.status import Status
from sitecensus.spiders.answers import WALL_HEADERS
from sitecensus.spiders.failures import FetchError, http_failure
from sitecensus.spiders.handler import FILE_BYTES, HANDLER_NAME
from sitecensus.spiders.redirects import RedirectChain

MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600
FOR_ROBOTS = "for_robots"
"""A request's meta key: it fetches the rules, so they cannot apply to it."""

_REFUSALS = (401, 403, 405, 406, 429, 503)
# A busy server is waited for twice; any other passing failure gets one more try.
_TRIES_BY_CODE = {429: 3, 503: 3, 408: 2, 500: 2, 502: 2, 504: 2}


async def download(
    engine: ExecutionEngine, url: str, sent: Mapping[str, str], **meta: object
) -> Response:
    """One address's answer, whatever its code. Raises FetchError for none, or for a bot wall."""
    # `url` comes from `resolve`, so Scrapy need not escape it again.
    meta["verbatim_url"] = True
    meta["download_handler"] = HANDLER_NAME
    # Hosts are paced by our middleware, so the engine's queues and slots would only cost time.
    middleware, handlers = engine.downloader.middleware, engine.downloader.handlers
    tries = 0
    while True:
        tries += 1
        try:
            request = Request(url, headers=sent, meta=meta)
            response = await middleware.download_async(handlers.download_request_async, request)
        except FetchError as error:
            # A host that cannot be reached even for robots.txt is most likely dead.
            was_alive = error.was_sent and not meta.get(FOR_ROBOTS)
            if tries > 1 or not (was_alive and error.status.retry_may_help):
                raise
            continue
        assert isinstance(response, Response)
        # Whatever such a refusal of robots.txt looks like, it means that there are no rules.
        has_no_rules = meta.get(FOR_ROBOTS) and 400 <= response.status < 429
        if not has_no_rules and _is_bot_wall(response):
            raise FetchError(Status.BOT_WALL, f"HTTP {response.status} with a challenge")
        if tries >= _TRIES_BY_CODE.get(response.status, 1):
            return response


async def download_file(
    engine: ExecutionEngine, url: str, max_bytes: int, for_robots: bool = False
) -> bytes:
    """The start of a file, through any redirects. Raises FetchError."""
    if not (link := resolve(url, url)):
        raise FetchError(Status.NOT_FOUND, "not an address that a browser accepts")
    chain, meta = RedirectChain(link), {FILE_BYTES: max_bytes, FOR_ROBOTS: for_robots}
    while (response := await download(engine, chain.url, chain.headers, **meta)).status >= 300:
        if not chain.follow_location(response):
            raise http_failure(response.status, retry_after_seconds(response))
    return response.body


def decoded(response: Response) -> RawPage:
    return RawPage(response.url, decode_html(response.body, header(response, "Content-Type")))


def header(response: Response, name: str) -> str | None:
    values = headers(response, name)
    return values[-1] if values else None


def headers(response: Response, name: str) -> list[str]:
    # The handler's names are in lower case, which spares Scrapy's slow search for other spellings.
    values = dict.get(response.headers, name.lower().encode(), ())
    return [value.decode("latin-1") for value in values]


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


def _is_bot_wall(response: Response) -> bool:
    if any(headers(response, name.decode()) for name in WALL_HEADERS):
        return True
    return response.status in _REFUSALS and page_status(decoded(response)) is Status.BOT_WALL
