"""The words by which a page is placed: its title less the site's brand, and what else is known."""

import re
from functools import cache, lru_cache

from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.history.ontology import built_in_words
from sitecensus.pipeline.history.page_terms import MAX_HEADING_CHARACTERS, path_words, split_name
from sitecensus.pipeline.history.records import Page

# The start of a page says what it is about.
MAX_TEXT_CHARACTERS = 1_500
# A title this short needs the address's help. Beside a longer one, an English path would only
# hide its language.
MIN_TITLE_CHARACTERS = 20
# A brand may carry this much more than the site's name, as "The" and ".co.uk" do.
_BRAND_SLACK = 6
_SEGMENTS = re.compile(r"\s[-–—·•»:/]\s|:\s|\s?[|｜]\s?")
_NOT_LETTERS = re.compile(r"[\W_]+")
_FRONT_PAGE = re.compile(
    r"home(?:page)?|welcome|official(?:web)?site|start(?:seite|pagina)?|willkommen|accueil|in[ií]cio"
    r"|paginainiziale|stronagłówna|главная(?:страница)?|ホーム|トップ(?:ページ)?|首页"
)
# A forum, channel or blog, whose name is run together as a site's is.
_COMMUNITY = re.compile(
    r"/(?:r/|c/|groups/|@|/sites\.google\.com/\w+/)(\w+)"
    r"|//(?!www\.)([\w-]+)\.(?:tumblr|medium|fandom|quora|gumroad)\.com(?:/|$)",
    re.IGNORECASE,
)


def page_words(page: Page, is_known_site: bool) -> str:
    if page.is_search:
        return page.title[:MAX_HEADING_CHARACTERS]
    words = [title_without_brand(page)]
    if len(words[0]) < MIN_TITLE_CHARACTERS:
        # A lone word in a path, such as /photo, says only what kind of page it is.
        words += path if len(path := path_words(page.url)) > 1 or not page.title else []
        if not is_known_site:
            words.append(_name_words(page.site.partition(".")[0]))
    if community := community_of(page):
        words.append(_name_words(community))
    return " ".join([*words, page.text[:MAX_TEXT_CHARACTERS]])


def community_of(page: Page) -> str:
    return (found[1] or found[2]).lower() if (found := _COMMUNITY.search(page.url)) else ""


def title_without_brand(page: Page) -> str:
    name = page.site.partition(".")[0].replace("-", "")
    segments = _SEGMENTS.split(page.title[:MAX_HEADING_CHARACTERS])
    return " ".join(segment for segment in segments if not _is_brand(segment, name)).strip()


def _is_brand(segment: str, name: str) -> bool:
    """Also a word such as "Home", which says no more."""
    if len(segment) > 2 * (len(name) + _BRAND_SLACK):
        return False
    letters = _NOT_LETTERS.sub("", segment).lower()
    is_name = name in letters and len(letters) <= len(name) + min(_BRAND_SLACK, len(name) + 1)
    return is_name or bool(_FRONT_PAGE.fullmatch(letters))


@lru_cache(maxsize=1 << 16)
def _name_words(name: str) -> str:
    return " ".join(split_name(run, _vocabulary()) for run in re.findall("[a-z]{3,}", name))


@cache
def _vocabulary() -> frozenset[str]:
    text = " ".join(f"{row.name} {row.description}" for row in load_subjects().rows)
    return built_in_words().union(re.findall("[a-z]+", text.lower()))
