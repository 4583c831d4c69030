"""From a browser's rows to the distinct pages that say something about their reader."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote_plus

from sitecensus.pipeline.addresses import as_url, host_of, page_key, site_of
from sitecensus.pipeline.history.records import Entry, Page, merged
from sitecensus.pipeline.html.links import without_visitor_marks

_PARTS = re.compile(r"([^:/]*)://(?:[^/?#]*@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_BARE_ADDRESS = re.compile(r"(?:[\w-]+\.)+[a-z][\w-]+(?::\d+)?(?:[/?#]|$)", re.IGNORECASE)
_SEARCH_HOST = re.compile(
    r"(?:www\.|m\.|cn\.|html\.|lite\.|start\.|encrypted\.)?"
    r"(?:(?:google|yandex)\.(?:com?\.)?[a-z]{2,3}|ya\.ru|ecosia\.org"
    r"|(?:bing|duckduckgo|baidu|startpage|qwant|kagi|ask|sogou|mojeek)\.com)"
    r"|(?:\w+\.)?search\.(?:yahoo|brave|aol|naver|seznam)\.[a-z.]+"
)
_QUERY = re.compile(r"(?:^|&)(?:q|p|query|text|wd|word)=([^&]+)")
# Redirects, robot checks, and maps, where people type their own street.
_NOT_RESULTS = re.compile(r"/(?:url|ck|l|amp|sorry|aclk|maps|calendar|mail)(?:/|$)")
_SIGN_IN = r"(?:log|sign)[-_]?(?:in|on|out|off|up)|oauth2?|auth|authorize|sso|saml2?|openid|2fa|mfa"
_SIGN_IN_HOST = re.compile(rf"(?:{_SIGN_IN}|(?:my)?accounts?|appleid|idp)\.[^.]+\.")
_SIGN_IN_PATH = re.compile(rf"/(?:wp-|service)?(?:{_SIGN_IN})(?:\.\w+)?(?:[/;]|$)", re.IGNORECASE)
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|json|xml|woff2?|mp[34]|webm|mov|wav|pdf|docx?|xlsx?"
    r"|pptx?|csv|zip|t?gz|xz|bz2|7z|rar|exe|msi|dmg|pkg|deb|rpm|apk|iso)$",
    re.IGNORECASE,
)
# Wikis name pages after the files they describe, as in /wiki/File:Map.png.
_WIKI_PAGE = "/wiki/"
# A count of unread notifications, which gives one page many titles.
_UNREAD = re.compile(r"^\(\d{1,3}\+?\) ")


class Dropped(StrEnum):
    """Why an address stands behind no interest."""

    BY_REQUEST = "on a site that was left out"
    OUTSIDE_PERIOD = "outside the period"
    UNDATED = "without a date"
    NOT_A_PAGE = "not a web page"
    SEARCH = "search engine's page without a search"
    SIGN_IN = "sign-in page"
    DUPLICATE = "merged with a duplicate"
    PRIVATE = "signed-in tool or sensitive subject"
    NO_SUBJECT = "no clear subject, or too little on it"


class Cleaned(NamedTuple):
    pages: list[Page]
    searches: list[Page]
    """One for each engine and query, with the query as its title."""
    dropped: Counter[Dropped]


def is_web_address(url: str) -> bool:
    """Whether this is an http or https address, or a bare one such as `example.com/about`."""
    return url[:8].lower().startswith(("http://", "https://")) or bool(_BARE_ADDRESS.match(url))


def clean(entries: Iterable[Entry]) -> Cleaned:
    """Distinct pages, without credentials, fragments, session ids and tracking parameters."""
    pages: dict[object, list[Entry]] = defaultdict(list)
    searches: dict[object, list[Entry]] = defaultdict(list)
    dropped: Counter[Dropped] = Counter()
    signed_into: set[str] = set()
    for entry in entries:
        url = _page_address(entry.url)
        if not isinstance(url, Dropped):
            pages[page_key(url)].append(entry if url == entry.url else entry._replace(url=url))
        elif url is Dropped.SEARCH and (search := _search(entry)):
            searches[search.url, search.title.casefold()].append(search)
        else:
            dropped[url] += 1
            if url is Dropped.SIGN_IN:
                signed_into.add(site_of(host_of(as_url(entry.url))))
    repeats = sum(len(same) - 1 for same in (*pages.values(), *searches.values()))
    dropped += Counter({Dropped.DUPLICATE: repeats})
    read = [
        page._replace(has_sign_in=True) if page.site in signed_into else page
        for page in _pages(pages, is_search=False)
    ]
    return Cleaned(read, _pages(searches, is_search=True), dropped)


def by_site(pages: Iterable[Page]) -> list[Page]:
    """One untitled home page a site, holding all of the site's visits, most visited first."""
    visits: Counter[str] = Counter()
    for page in pages:
        visits[page.site] += page.visits
    return [Page(as_url(site), site, "", count) for site, count in visits.most_common()]


def _page_address(url: str) -> str | Dropped:
    if not is_web_address(url) or not (parts := _PARTS.match(as_url(url))):
        return Dropped.NOT_A_PAGE
    scheme, authority, path, query = parts.groups("")
    address = f"{scheme.lower()}://{authority}{path}"
    try:
        host = host_of(address)
    except ValueError:
        return Dropped.NOT_A_PAGE
    if _SEARCH_HOST.fullmatch(host):
        return Dropped.SEARCH
    if _SIGN_IN_HOST.match(host) or _SIGN_IN_PATH.search(path):
        return Dropped.SIGN_IN
    if _NOT_A_PAGE.search(path) and not path.startswith(_WIKI_PAGE):
        return Dropped.NOT_A_PAGE
    return without_visitor_marks(f"{address}?{query}")


def _search(entry: Entry) -> Entry | None:
    """The search that an engine's address holds, under the engine's home page."""
    url = as_url(entry.url)
    _, _, path, query = _PARTS.match(url).groups("")  # type: ignore[union-attr]
    if _NOT_RESULTS.match(path) or not (found := _QUERY.search(query)):
        return None
    words = " ".join(unquote_plus(found[1]).split())
    if not words or "://" in words:
        return None
    return entry._replace(url=f"https://{host_of(url)}/", title=words)


def _pages(repeats: dict[object, list[Entry]], is_search: bool) -> list[Page]:
    return [
        Page(url, site_of(host_of(url)), _UNREAD.sub("", title), visits, "", times, is_search)
        for url, title, visits, _, _, times in map(merged, repeats.values())
    ]
