"""A person's interests, ranked, from the pages that count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from sitecensus.pipeline.addresses import host_of
from sitecensus.pipeline.history.headings import UNNAMED
from sitecensus.pipeline.history.known_sites import known_site
from sitecensus.pipeline.history.mapping import ConceptMap
from sitecensus.pipeline.history.ontology import Ontology, display_name
from sitecensus.pipeline.history.page_terms import MAX_HEADING_CHARACTERS, count_page_terms
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.support import Filed, little_known_name, supported
from sitecensus.pipeline.history.timeline import month_of
from sitecensus.pipeline.history.weights import filed_weights

# Below this cosine, a match with a concept is usually one stray word.
MIN_CONCEPT_SIMILARITY = 0.1
# An interest shows this many topics and sites, each with at least this share of it.
MAX_NAMES, MIN_NAME_SHARE = 4, 0.04
MAX_PAGES_SHOWN = 8


class Example(NamedTuple):
    title: str
    address: str
    """Without its scheme and query."""
    visits: int


@dataclass(frozen=True)
class Interest:
    name: str
    share: float
    """Its part of the weight of all placed pages, 0 to 1."""
    pages: int
    topics: tuple[str, ...]
    """Its strongest narrower subjects."""
    sites: tuple[str, ...]
    """Its main well-known sites."""
    months: Mapping[str, float]
    """Its share of each month, such as "2026-03", in which any interest had enough sources."""
    examples: tuple[Example, ...]
    """Empty unless the pages were asked for."""


def file_by_ontology(pages: Sequence[Page], ontology: Ontology) -> list[Filed]:
    """Each page under its closest concept by the paper's TF-IDF, if that is close and reportable.

    The paper's means, which feed its network, would rank a concept by the size of its branch and
    the brevity of its documents as much as by what was read.
    """
    concept_map = ConceptMap(ontology)
    closest = concept_map.closest(concept_map.vectors(count_page_terms(pages)))
    filed = []
    for page, at, similarity in zip(pages, *(part.tolist() for part in closest), strict=True):
        (top, *below), _, is_sensitive = ontology.concepts[at]
        if similarity >= MIN_CONCEPT_SIMILARITY and not is_sensitive:
            names = display_name(top), display_name("".join(below[-1:]))
            little_known = little_known_name(page, known_site(host_of(page.url)))
            filed.append(Filed(page, *names, similarity, little_known))
    return filed


def rank_interests(
    filed: Sequence[Filed], site_names: Mapping[str, str], show_pages: bool = False
) -> list[Interest]:
    """Of `reportable` pages. `site_names` has the name to show for an address, if any."""
    weights = filed_weights(filed)
    members: dict[str, list[tuple[Filed, float]]] = defaultdict(list)
    for one, weight in zip(filed, weights.tolist(), strict=True):
        members[one.interest].append((one, weight))
    months = _shares_by_month(filed, weights.tolist())
    topics = reportable_topics(filed) - members.keys()
    interests = [
        Interest(
            name=name,
            share=float(sum(weight for _, weight in own) / weights.sum()),
            pages=len(own),
            topics=_strongest((f.topic if f.topic in topics else "", w) for f, w in own),
            sites=_strongest((site_names.get(f.page.url, ""), w) for f, w in own),
            months={month: shares.get(name, 0) for month, shares in months.items()},
            examples=_examples(own) if show_pages else (),
        )
        for name, own in members.items()
    ]
    return sorted(interests, key=lambda interest: -interest.share)


def reportable(filed: Sequence[Filed]) -> list[Filed]:
    """The pages of the interests that have enough sources to be shown."""
    shown = supported((one.interest, one, one.page.visits) for one in filed)
    return [one for one in filed if one.interest in shown]


def reportable_topics(filed: Iterable[Filed]) -> set[str]:
    """Repeated visits do not help: a narrow topic with fewer titles would give those pages away."""
    return supported((one.topic, one, 1) for one in filed) - UNNAMED


def _shares_by_month(
    filed: Sequence[Filed], weights: Sequence[float]
) -> dict[str, dict[str, float]]:
    """Pages spread their weight over their visits. An interest needs its sources in each month."""
    visits = Counter((month_of(t), at) for at, one in enumerate(filed) for t in one.page.times)
    shown = supported(((m, filed[at].interest), filed[at], n) for (m, at), n in visits.items())
    months: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for (month, at), count in visits.items():
        if (month, filed[at].interest) in shown:
            months[month][filed[at].interest] += weights[at] * count / len(filed[at].page.times)
    return {
        month: {name: weight / sum(own.values()) for name, weight in own.items()}
        for month, own in sorted(months.items())
    }


def _strongest(weighted: Iterable[tuple[str, float]]) -> tuple[str, ...]:
    totals: dict[str, float] = defaultdict(float)
    for name, weight in weighted:
        totals[name] += weight
    floor = MIN_NAME_SHARE * sum(totals.values())
    names = (name for name, total in totals.items() if name and total >= floor)
    return tuple(sorted(names, key=lambda name: -totals[name])[:MAX_NAMES])


def _examples(own: Sequence[tuple[Filed, float]]) -> tuple[Example, ...]:
    best: dict[str, Page] = {}
    for one, _ in sorted(own, key=lambda pair: -pair[1] * pair[0].similarity):
        best.setdefault(one.page.title or one.page.url, one.page)
    return tuple(map(_example, islice(best.values(), MAX_PAGES_SHOWN)))


def _example(page: Page) -> Example:
    address = unquote(page.url.partition("://")[2].partition("?")[0]).removeprefix("www.")
    limit = MAX_HEADING_CHARACTERS
    return Example(page.title[:limit], address[:limit].removesuffix("/"), page.visits)
