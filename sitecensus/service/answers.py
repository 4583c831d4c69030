"""What the service says about sites, whatever the form it is asked in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Engine

from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.predictor import NamedModel, estimate_entries
from sitecensus.pipeline.stages.posted import estimate_posted
from sitecensus.pipeline.status import Status
from sitecensus.service.champion import Champions
from sitecensus.service.crawl_queue import CrawlQueue, CrawlState
from sitecensus.spiders.options import CrawlOptions


class Answer(NamedTuple):
    estimate: Estimate
    named: NamedModel
    crawl: CrawlState | None = None


class Answers:
    """No answer is cached: each comes from the pages as they are stored at that moment."""

    def __init__(self, engine: Engine, options: CrawlOptions) -> None:
        self.engine, self.champions = engine, Champions(engine)
        self.queue = CrawlQueue(engine, options)

    def stored(
        self,
        entries: Sequence[str],
        explain: bool = False,
        offline: bool = True,
        model: str | None = None,
    ) -> list[Answer]:
        """One for each entry, in order. Unless `offline`, those not yet read are queued."""
        # Read before the pages, so that `done` never comes with an earlier, partial estimate.
        states, named = self.queue.states(entries), self.champions.current(model)
        if not offline:
            unasked = [entry for entry in entries if entry not in states]
            states |= self.queue.offer(self.queue.unread(unasked))
        under_way = {entry for entry, state in states.items() if state is CrawlState.UNDER_WAY}
        answers = []
        for estimate in estimate_entries(self.engine, named.model, entries, explain, under_way):
            if estimate.site in under_way and estimate.pages:
                estimate = replace(estimate, status=Status.UNFINISHED)
            answers.append(Answer(estimate, named, states.get(estimate.site)))
        return answers

    def posted(
        self, sites: Sequence[tuple[str, list[RawPage]]], explain: bool, model: str | None = None
    ) -> list[Answer]:
        named = self.champions.current(model)
        return [Answer(estimate_posted(named.model, *site, explain), named) for site in sites]
