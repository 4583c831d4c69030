"""What counts as one site, and as one page."""

import ipaddress
import re
from collections.abc import Container
from functools import cache, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes, urlsplit

if TYPE_CHECKING:
    from tldextract import TLDExtract

MAX_HOST_LENGTH = 253
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}|localhost")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_URL_PARTS = re.compile(r"(?ai:https?)://([^/?#]*)([^?#]*)(\?[^#]*)?")
_APP_ID = re.compile(r"(com|org|net|air)((?:\.\w+)*)\.(\w+)")
_USUAL_ENDING = re.compile(r"com|org|net|edu|gov|info|[a-z]{2}")
RESERVED_ENDINGS = frozenset({"test", "example", "localhost", "invalid", "local", "internal"})
_DEFAULT_PORTS = (None, 80, 443)
# A posted page's address is any text, which `urlsplit` may refuse.
_AROUND_PATH = re.compile(r"^(\w+://)?[^/?#]*|[?#].*")
_FRONT_PAGE = re.compile(
    r"(/[a-z]{2}([-_][a-z]{2,4})?){0,2}(/(index|default|home(page)?|main|start|welcome)(\.\w+)?)?/?"
)


def site_name(typed: str) -> str:
    """The site that a person means by a domain or URL. A named subdomain stays; `www.` goes.

    Raises ValueError, with the cause, for text that names no web site.
    """
    text = typed.strip()
    is_plain = len(text) <= MAX_HOST_LENGTH and _HOST.fullmatch(text)
    return _without_www(text if is_plain else host_of(as_url(text)))


def is_app_id(typed: str) -> bool:
    """Whether it is plainly a domain written backwards: `com.spotify.music`, but not `net.hr`."""
    if not (found := _APP_ID.fullmatch(typed.strip().lower())) or found[3] in RESERVED_ENDINGS:
        return False
    first, middle, last = found.groups()
    return not _USUAL_ENDING.fullmatch(last) or (first == "com" and bool(middle))


def as_url(typed: str) -> str:
    """A typed domain or address with its scheme filled in."""
    return typed if _SCHEME.match(typed) else f"https://{typed.removeprefix('//')}"


def host_of(url: str) -> str:
    """A web URL's lower-case ASCII host, with its port unless that is 80 or 443.

    Raises ValueError for any other kind of URL.
    """
    return _normal_host(_web_parts(url)[0])


def site_of(host: str, named: Container[str] = ()) -> str:
    """The site that owns a host: the closest `named` subdomain, or the registrable domain."""
    domain = _known_domain(host) or _without_www(host)
    while host != domain and host not in named:
        host = host.partition(".")[2]
    return host


def has_public_suffix(host: str) -> bool:
    """Whether the host lies under a domain that someone could register."""
    return bool(_known_domain(host))


def subdomain_of(host: str) -> str:
    """The labels before the registrable domain. An unknown suffix counts as one label."""
    domain = _known_domain(host) or ".".join(host.split(".")[-2:])
    return host.removesuffix(domain).removesuffix(".")


def page_key(url: str) -> int:
    """A signed 64-bit identity that ignores scheme, `www.`, escaping, fragment and a last slash."""
    return host_and_key(url)[1]


def host_and_key(url: str) -> tuple[str, int]:
    """`host_of` and `page_key` at the cost of one, since every link needs both."""
    authority, path, query = _web_parts(url)
    host = _normal_host(authority)
    name = f"{_without_www(host)}{path.rstrip('/')}{query.removesuffix('?')}"
    written = name.encode(errors="replace")
    return host, hash64(unquote_to_bytes(written) if "%" in name else written)


def is_front_page(url: str) -> bool:
    """Whether an address is a site's root, or what a root usually leads to: /en-gb/home."""
    return bool(_FRONT_PAGE.fullmatch(_AROUND_PATH.sub("", url).lower()))


def hash64(data: bytes) -> int:
    """A stable hash that fits a Postgres bigint."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def _web_parts(url: str) -> tuple[str, ...]:
    """The authority, the path and the query."""
    if not (parts := _URL_PARTS.match(url)):
        raise ValueError(f"{url[:100]!r} is not an http or https address")
    return parts.groups("")


@lru_cache(maxsize=1 << 14)
def _normal_host(authority: str) -> str:
    refusal = ValueError(f"{authority[:100]!r} is not a domain name or an IP address")
    try:
        parts = urlsplit(f"//{authority}")
        host, port = (parts.hostname or "").removesuffix("."), parts.port
        if not host.isascii():
            import idna

            host = idna.encode(host, uts46=True).decode()
        if len(host) > MAX_HOST_LENGTH or not _HOST.fullmatch(host):
            address = ipaddress.ip_address(host)
            host = f"[{address}]" if address.version == 6 else str(address)
    except ValueError:
        raise refusal from None
    return host if port in _DEFAULT_PORTS else f"{host}:{port}"


def _without_www(host: str) -> str:
    # In www.gov.uk the "www" is the registered name itself.
    return host[4:] if host.startswith("www.") and _known_domain(host) != host else host


@lru_cache(maxsize=1 << 14)
def _known_domain(host: str) -> str:
    """The registrable domain with the host's port, or "" where the suffix is unknown."""
    name, colon, port = host.partition(":")
    domain = _suffix_list()(name).top_domain_under_public_suffix
    return domain and f"{domain}{colon}{port}"


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    # The bundled snapshot only: by default tldextract downloads the list.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
