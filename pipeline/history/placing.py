"""Which pages count, on evidence that they are harmless, and under which subject."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sitecensus.pipeline.addresses import as_url
from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.history.headings import NO_INTEREST, UNNAMED, heading_of
from sitecensus.pipeline.history.page_words import title_without_brand
from sitecensus.pipeline.history.records import Page, is_bare
from sitecensus.pipeline.history.screening import Screened, screen
from sitecensus.pipeline.history.support import MIN_SOURCES, Filed, sources_by_key

# A site's name alone easily misleads: sentry.io is not about war.
MIN_NAME_SIMILARITY = 0.6
# Subjects under one heading support each other from this cosine, as bread and cakes do.
RELATED_SIMILARITY = 0.35


class Placed(NamedTuple):
    pages: list[Page]
    """Those that count. Of a page that counts only for its well-known site, no more is left."""
    filed: list[Filed]
    """Those of them that have a subject."""
    site_names: dict[str, str]
    """By page address, the well-known public site that may be named for it."""
    unclear: list[Page]
    """Those that show no sign of being private, but too little evidence of being harmless."""

    @property
    def bare_visits(self) -> list[Page]:
        """The unclear pages that tell only their site's name, for whoever can vouch for that."""
        return [page for page in self.unclear if not page.is_search and _is_name_alone(page)]

    @property
    def nameable(self) -> list[Page]:
        """Those that count, less any whose subject is never named: an ontology would name it."""
        hints = {one.page for one in self.filed if one.topic in UNNAMED}
        return [page for page in self.pages if page not in hints]


def place(history: Sequence[Page], whole: Sequence[Page] = ()) -> Placed:
    """`whole` is the history that this is a part of, if any."""
    screened = screen(history, whole)
    filings = list(map(_filing, screened))
    topics = _supported_topics([one for one in filings if one])
    placed = Placed([], [], {}, [])
    for (page, known, meaning, may_name_site, _), one in zip(screened, filings, strict=True):
        is_filed = one is not None and (one.is_listed_so or one.topic in topics)
        is_visit = known and not page.is_search and (meaning.subject >= 0 or _has_no_words(page))
        if not (is_filed or is_visit):
            placed.unclear.append(page)
            continue
        if one and is_filed:
            placed.filed.append(one)
        counted = page
        if known and not (is_filed and meaning.is_clear):
            # Its words may be private, so no model or ontology gets to read them.
            counted = page._replace(url=as_url(known.name), title="", text="")
        placed.pages.append(counted)
        if known and is_visit and may_name_site:
            placed.site_names[page.url] = placed.site_names[counted.url] = known.name
    return placed


def _filing(screened: Screened) -> Filed | None:
    page, known, meaning, _, little_known = screened
    if meaning.subject < 0:
        return None
    topic = load_subjects().rows[meaning.subject].name
    is_weak = not known and meaning.similarity < MIN_NAME_SIMILARITY and _is_name_alone(page)
    if is_weak or topic in NO_INTEREST:
        return None
    heading = _headings()[topic]
    is_listed_so = known is not None and _headings().get(known.about) == heading
    return Filed(page, heading, topic, meaning.similarity, little_known, is_listed_so)


def _supported_topics(filed: Sequence[Filed]) -> set[str]:
    """The subjects that have enough sources, together with those related to them."""
    sources = sources_by_key((one.topic, one, one.page.visits) for one in filed)
    rows = {subject.name: row for row, subject in enumerate(load_subjects().rows)}
    topics = np.array(list(sources), np.str_)
    vectors = load_subjects().vectors[[rows[topic] for topic in sources]]
    headings = np.array([_headings()[topic] for topic in sources], np.str_)
    related = (vectors @ vectors.T >= RELATED_SIMILARITY) & (headings[:, None] == headings)
    return {
        topic
        for topic, near in zip(sources, related, strict=True)
        if len(set().union(*(sources[other] for other in topics[near]))) >= MIN_SOURCES
    }


def _has_no_words(page: Page) -> bool:
    return len(title_without_brand(page)) <= 1


def _is_name_alone(page: Page) -> bool:
    """A home page whose title, if it has one, only repeats the site's name."""
    return is_bare(page._replace(title="")) and _has_no_words(page)


@cache
def _headings() -> dict[str, str]:
    return {subject.name: heading_of(subject) for subject in load_subjects().rows}
