"""Keep the crawler off private networks."""

import asyncio
import ipaddress
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pycurl
from cachetools import TTLCache

from sitecensus.pipeline.local_names import LOCAL_SUFFIXES
from sitecensus.pipeline.status import Status
from sitecensus.spiders.failures import FetchError, UnreachableError

LOOKUP_TIMEOUT_SECONDS = 30
LOOKUP_CACHE_SECONDS = 60

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Older Pythons take the first for global; the second is Azure's host agent.
_ALSO_PRIVATE = (ipaddress.ip_network("192.0.0.0/24"), ipaddress.ip_network("168.63.129.16/32"))


class PrivateAddressError(FetchError):
    def __init__(self) -> None:
        super().__init__(Status.PRIVATE_ADDRESS, "a private address, which needs --allow-private")


def is_public(address: str) -> bool:
    """Whether an IP address, and any IPv4 address wrapped in it, is on the open internet."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.ipv4_mapped or ip in _NAT64:
            return is_public(str(ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)))
        return ip in _GLOBAL_UNICAST and ip.is_global and ip.sixtofour is None
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _ALSO_PRIVATE)


def is_localhost(name: str) -> bool:
    return name.rstrip(".").rpartition(".")[2] == "localhost"


def public_socket(purpose: int, target: pycurl.CurlSockAddr) -> socket.socket | int:
    """Sees the very address that libcurl is about to connect to, however it came by it."""
    if not is_public(target.addr[0]):
        return int(pycurl.SOCKET_BAD)
    return socket.socket(target.family, target.socktype, target.protocol)


class Resolver:
    """The system's resolver, but for the names that RFC 6761 reserves."""

    def __init__(self, threads: int, at_once: int, is_guarded: bool) -> None:
        self._is_guarded = is_guarded
        # A thread for each site, where libcurl has 20: a lookup that waits looks like a dead name.
        self._threads = ThreadPoolExecutor(threads)
        # A small resolver, such as a router's, drops queries in a burst. Waiting here is not timed.
        self._lookups = asyncio.Semaphore(at_once)
        self._known = TTLCache[str, list[str]](4 * threads, LOOKUP_CACHE_SECONDS)

    async def resolve(self, host: str) -> list[str]:
        """The addresses that may be connected to. Raises FetchError if there are none."""
        if addresses := self._known.get(host):
            return addresses
        if not (addresses := await self._addresses(host)):
            raise UnreachableError(Status.DNS_FAILURE, "the name does not resolve")
        if self._is_guarded and not (addresses := list(filter(is_public, addresses))):
            raise PrivateAddressError
        self._known[host] = addresses
        return addresses

    async def refuse_private(self, host: str) -> None:
        """Check a host that a proxy will connect to. Only the proxy may know public names."""
        if host.endswith(LOCAL_SUFFIXES) or not all(map(is_public, await self._addresses(host))):
            raise PrivateAddressError

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _addresses(self, host: str) -> list[str]:
        if is_localhost(host):
            return ["127.0.0.1"]
        if host.rstrip(".").endswith(".invalid"):
            return []
        look_up = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        try:
            async with self._lookups, asyncio.timeout(LOOKUP_TIMEOUT_SECONDS):
                found = await asyncio.get_running_loop().run_in_executor(self._threads, look_up)
        except (OSError, UnicodeError):
            return []
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
