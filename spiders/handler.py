"""Scrapy's download handler for http and https: guarded, bounded, and with no cookies of its own.

Scrapy's own handlers offer no way to see an address before connecting to it. libcurl does, and it
reads the malformed answers that browsers read.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import pycurl
from cachetools import LRUCache
from OpenSSL.crypto import X509Store
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from urllib3.util.request import ACCEPT_ENCODING

from sitecensus.pipeline.html.links import resolve
from sitecensus.pipeline.status import Status
from sitecensus.spiders.answers import Answer
from sitecensus.spiders.certificates import complete_chain, root_store
from sitecensus.spiders.failures import FetchError, UnreachableError
from sitecensus.spiders.guard import Resolver, is_localhost, public_socket
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.shared_addresses import AddressPacing

HANDLER_NAME = "guarded"
"""Requests name their handler, so that one serves both schemes and Scrapy parses no URL."""
CONNECT_TIMEOUT_SECONDS = 15
MAX_CERTIFICATE_BYTES = 64 << 10
FILE_BYTES = "file_bytes"
"""A request's meta key: take any type of content, and keep this much of its start."""

_HEADERS = (
    b"Accept: text/html,application/xhtml+xml,*/*;q=0.5",
    f"Accept-Encoding: {ACCEPT_ENCODING}".encode(),
)
# By OpenSSL's verify result.
_UNKNOWN_ISSUER = "its issuer is unknown"
_CERTIFICATE_FAULTS = {
    9: "it is not yet valid",
    10: "it has expired",
    18: "it is self-signed",
    19: "its root is not trusted",
    20: _UNKNOWN_ISSUER,
    21: _UNKNOWN_ISSUER,
}


class GuardedHandler(BaseDownloadHandler):
    """Raises FetchError for whatever goes wrong below HTTP, or with a body."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        options: CrawlOptions = crawler.settings["CRAWL_OPTIONS"]
        self._is_guarded = not options.allow_private
        self._proxies = getproxies()
        self._target_of = lru_cache(8 * options.concurrency)(self._find_target)
        self._resolver = Resolver(2 * options.concurrency, options.per_server, self._is_guarded)
        self._pacing = AddressPacing(options)
        self._transfers = pycurl.AsyncCurlMulti()
        # The oldest idle connection makes way, so finished sites do not hold sockets.
        self._transfers.setopt(pycurl.M_MAXCONNECTS, 2 * options.concurrency)
        self._idle = defaultdict[frozenset[int], list[pycurl.Curl]](list)
        """Handles, by the settings that their routes have."""
        self._chains = LRUCache[str, bytes](8 * options.concurrency)
        """By host, the authorities of those that send too few."""
        self._settings: dict[int, Any] = {
            pycurl.USERAGENT: crawler.settings["USER_AGENT"],
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.TIMEOUT_MS: max(round(1000 * options.timeout), 1),
            pycurl.CONNECTTIMEOUT: CONNECT_TIMEOUT_SECONDS,
            pycurl.NOSIGNAL: True,
            pycurl.BUFFERSIZE: 256 << 10,
            pycurl.CAINFO: root_store(),
            pycurl.PROXY_CAINFO: root_store(),
            # With a folder of roots too, libcurl would load the file again for each connection.
            pycurl.CAPATH: None,
            # Which requests go through a proxy is decided here, where the guard knows of it.
            pycurl.NOPROXY: "",
        }

    async def download_request(self, request: Request) -> Response:
        host = request.url.split("/", 3)[2]
        lines = [name + b": " + values[0] for name, values in request.headers.items()]
        while True:
            answer = Answer(request.meta.get(FILE_BYTES))
            chain = self._chains.get(host)
            try:
                await self._get(
                    request.url, answer, lines, {pycurl.CAINFO_BLOB: chain} if chain else {}
                )
            except FetchError as error:
                is_incomplete = error.detail.endswith(_UNKNOWN_ISSUER) and not chain
                if not is_incomplete or not (chain := await self._complete_chain(request.url)):
                    raise
                self._chains[host] = chain
            else:
                return Response(request.url, answer.status, answer.headers, answer.body())

    async def close(self) -> None:
        await self._transfers.aclose()
        self._resolver.close()

    async def _get(
        self, url: str, answer: Answer, headers: Sequence[bytes], extra: Mapping[int, Any]
    ) -> list[list[tuple[str, str]]]:
        """Fills in `answer`. Returns the server's certificates, where `extra` asks for them."""
        route = await self._route(url)
        # A handle keeps its settings, so one that was given unusual ones is not used again.
        idle = [] if extra else self._idle[frozenset(route)]
        curl = idle.pop() if idle else _with_settings(pycurl.Curl(), self._settings | {**extra})
        _with_settings(curl, route)
        curl.setopt(pycurl.URL, url.encode())
        curl.setopt(pycurl.HTTPHEADER, [*_HEADERS, *headers])
        curl.setopt(pycurl.HEADERFUNCTION, answer.add_header)
        curl.setopt(pycurl.WRITEFUNCTION, answer.add_body)
        try:
            await self._transfers.perform(curl)
        except pycurl.error as error:
            if not answer.has_enough:
                raise _failure(curl, *error.args, is_proxied=bool(route[pycurl.PROXY])) from None
        idle.append(curl)
        return curl.getinfo(pycurl.INFO_CERTINFO) if pycurl.OPT_CERTINFO in extra else []

    async def _route(self, url: str) -> dict[int, Any]:
        """The settings that say where to connect. Raises FetchError."""
        host, port, proxy = self._target_of("/".join(url.split("/", 3)[:3]))
        if proxy:
            # A company's proxy is itself on a private address, so the target is checked instead.
            if self._is_guarded:
                await self._resolver.refuse_private(host)
            return {pycurl.PROXY: proxy}
        found = await self._resolver.resolve(host)
        await self._pacing.wait(min(found))
        addresses = ",".join(f"[{a}]" if ":" in a else a for a in found)
        route: dict[int, Any] = {pycurl.PROXY: ""}
        if ":" not in host:
            route[pycurl.RESOLVE] = [f"+{host}:{port}:{addresses}"]
        if self._is_guarded:
            route[pycurl.OPENSOCKETFUNCTION] = public_socket
        return route

    def _find_target(self, origin: str) -> tuple[str, int, str | None]:
        """An origin's host and port, and the proxy for it."""
        parts = urlsplit(origin)
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        proxy = self._proxies.get(parts.scheme) or self._proxies.get("all")
        is_direct = not proxy or is_localhost(host) or proxy_bypass(parts.netloc)
        return host, port, None if is_direct else proxy

    async def _complete_chain(self, url: str) -> bytes | None:
        async def fetch(issuer_url: str) -> bytes:
            answer = Answer(MAX_CERTIFICATE_BYTES)
            if link := resolve(issuer_url, issuer_url):
                await self._get(link.url, answer, [], {})
            return answer.body()

        # Only the handshake is made unverified: nothing is sent or read over it.
        handshake = {
            pycurl.CONNECT_ONLY: True,
            pycurl.SSL_VERIFYPEER: False,
            pycurl.SSL_SESSIONID_CACHE: False,
            pycurl.OPT_CERTINFO: True,
        }
        with suppress(FetchError):
            sent = await self._get(url, Answer(None), [], handshake)
            return await complete_chain([dict(one)["Cert"] for one in sent], self._roots, fetch)
        return None

    @cached_property
    def _roots(self) -> X509Store:
        roots = X509Store()
        roots.load_locations(root_store())
        return roots


def _with_settings(curl: pycurl.Curl, settings: Mapping[int, Any]) -> pycurl.Curl:
    for option, value in settings.items():
        curl.setopt(option, value)
    return curl


def _failure(curl: pycurl.Curl, code: int, message: str, *, is_proxied: bool) -> FetchError:
    """In our own words: the library's may hold the address, or the proxy's password."""
    if (tunnel_code := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return FetchError(Status.CONNECTION_FAILED, f"the proxy answered {tunnel_code}")
    match code:
        case pycurl.E_COULDNT_RESOLVE_PROXY | pycurl.E_COULDNT_CONNECT if is_proxied:
            return UnreachableError(Status.CONNECTION_FAILED, "the proxy cannot be reached")
        case pycurl.E_PEER_FAILED_VERIFICATION:
            result = curl.getinfo(pycurl.SSL_VERIFYRESULT)
            cause = _CERTIFICATE_FAULTS.get(result, "it is not valid for this site")
            return FetchError(Status.TLS_ERROR, f"bad certificate: {cause}")
        case pycurl.E_SSL_CACERT_BADFILE:
            return FetchError(Status.TLS_ERROR, f"no certificates can be read from {root_store()}")
        case pycurl.E_SSL_CONNECT_ERROR if "alert" in message:
            return FetchError(Status.TLS_ERROR, "the TLS handshake was refused")
        case pycurl.E_OPERATION_TIMEDOUT:
            return FetchError(Status.TIMEOUT, "no full answer in time")
        case pycurl.E_COULDNT_CONNECT | pycurl.E_SSL_CONNECT_ERROR:
            return UnreachableError(Status.CONNECTION_FAILED, "no connection could be made")
    return FetchError(Status.CONNECTION_FAILED, "the answer was cut short or malformed")
