"""What the service says about sites, whatever the form it is asked in."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Engine

from pipeline.audience.estimates import Estimate
from pipeline.predictor import NamedModel, estimate_entries
from pipeline.stages.posted import estimate_posted
from pipeline.status import Status
from pipeline.text.records import RawPage
from sitecensus.service.champion import Champion
from sitecensus.service.crawl_queue import CrawlQueue, CrawlState
from spiders.options import CrawlOptions


class Answer(NamedTuple):
    estimate: Estimate
    named: NamedModel
    crawl: CrawlState | None = None


class Answers:
    """No answer is cached: each comes from the pages as they are stored at that moment."""

    def __init__(self, engine: Engine, options: CrawlOptions) -> None:
        self.engine, self.champion = engine, Champion(engine)
        self.queue = CrawlQueue(engine, options)

    def stored(
        self, entries: Sequence[str], explain: bool = False, offline: bool = True
    ) -> list[Answer]:
        """One for each entry, in order. Unless `offline`, those without pages are queued."""
        # Read before the pages, so that `done` never comes with an earlier, partial estimate.
        states, named = self.queue.states(entries), self.champion.current()
        estimates = list(estimate_entries(self.engine, named.model, entries, explain))
        if not offline:
            unseen = [e.site for e in estimates if not e.pages and e.status != Status.INVALID_SITE]
            states |= self.queue.offer([entry for entry in unseen if entry not in states])
        return [_answer(estimate, named, states.get(estimate.site)) for estimate in estimates]

    def posted(self, sites: Sequence[tuple[str, list[RawPage]]], explain: bool) -> list[Answer]:
        named = self.champion.current()
        return [Answer(estimate_posted(named.model, *site, explain), named) for site in sites]


def _answer(estimate: Estimate, named: NamedModel, crawl: CrawlState | None) -> Answer:
    if crawl is CrawlState.DONE and estimate.status is Status.NOT_CRAWLED:
        # The site answered, but has no such page or section.
        estimate = Estimate(estimate.site, Status.NOT_FOUND)
    return Answer(estimate, named, crawl)
