"""Saved plans, worked out afresh from the pages as they are stored at each request."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.planning.placements import PlacementList, read_placements
from sitecensus.pipeline.planning.plans import make_plan, with_whole_sites
from sitecensus.pipeline.planning.targets import EVERYONE, Target, parse_target
from sitecensus.pipeline.predictor import NamedModel, estimate_entries
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import plans
from sitecensus.pipeline.store.entries import find_entries
from sitecensus.plans import NamedPlan
from sitecensus.reports.wording import counted
from sitecensus.service.answers import Answers
from sitecensus.service.crawl_queue import CrawlState

MAX_PLACEMENTS = 20_000
_UNREAD = (Status.NOT_CRAWLED, Status.UNFINISHED)


class Crawl(NamedTuple):
    """How the reading of a site stands, unless it has been read."""

    state: Literal["waiting", "reading"] | None
    tried_at: datetime | None


@dataclass(frozen=True)
class OpenedPlan:
    id: str
    found: NamedPlan
    crawls: dict[str, Crawl]
    """By entry."""

    def progress(self) -> dict[str, int]:
        """How many of its sites are waiting, being read, without an estimate, and done."""
        states = Counter(crawl.state for crawl in self.crawls.values())
        sites = sum(row.estimate is not None for row in self.found.plan.rows)
        counts = {"waiting": states["waiting"], "reading": states["reading"]}
        return counts | {"unread": states[None], "done": sites - len(self.crawls)}


class SavedPlans:
    def __init__(self, answers: Answers) -> None:
        self._answers, self._engine, self._queue = answers, answers.engine, answers.queue

    def create(self, data: bytes, settings: plans.PlanSettings) -> tuple[str, plans.PlanSettings]:
        """From the bytes of any file that `plan` reads."""
        settings = replace(settings, target=self._target_name(settings.target))
        listed = _read(data)
        with self._engine.begin() as connection:
            plan_id = plans.save_plan(connection, settings, listed)
        if not settings.offline:
            self._queue.offer(self._queue.unread(listed.entries))
        return plan_id, settings

    def change(self, plan_id: str, **changes: str | bool) -> plans.PlanSettings:
        if "target" in changes:
            changes["target"] = self._target_name(str(changes["target"]))
        with self._engine.begin() as connection:
            return plans.change_plan(connection, plan_id, **changes)

    def delete(self, plan_id: str) -> None:
        with self._engine.begin() as connection:
            plans.delete_plan(connection, plan_id)

    def retry(self, plan_id: str) -> int:
        """Read the sites that have no pages, however lately they failed. Returns how many."""
        with self._engine.begin() as connection:
            plans.change_plan(connection, plan_id, offline=False)
            entries = plans.load_placements(connection, plan_id).entries
        return self._queue.retry(self._queue.unread(entries))

    def open(
        self,
        plan_id: str,
        target: str | None = None,
        model: str | None = None,
        explain: bool = False,
    ) -> OpenedPlan:
        """`target` stands in for the plan's own, this once."""
        with self._engine.connect() as connection:
            settings = plans.load_settings(connection, plan_id)
            listed = plans.load_placements(connection, plan_id)
        named = self._answers.champions.current(model)
        wanted = (
            _own_target(settings, named)
            if target is None
            else parse_target(target, named.model.groups)
        )
        crawls = self.crawls(listed.entries, settings.offline)
        pending = {entry for entry, crawl in crawls.items() if crawl.state}
        if pending:
            left = f"Still reading {counted(len(pending), 'site')}, so the figures may change."
            listed = replace(listed, notes=(left, *listed.notes))
        stored = partial(estimate_entries, self._engine, named.model, explain=explain)
        own = [
            replace(one, status=Status.UNFINISHED) if one.site in pending and one.pages else one
            for one in stored(listed.entries, provisional=pending)
        ]
        plan = make_plan(listed, with_whole_sites(own, stored), wanted, named.model)
        return OpenedPlan(plan_id, NamedPlan(settings.name, plan, named), crawls)

    def crawls(self, entries: list[str], offline: bool) -> dict[str, Crawl]:
        """Unless `offline`, those never tried are queued, and so is what a restart left."""
        with self._engine.connect() as connection:
            found = find_entries(connection, entries)
            found = [
                one
                for one in found
                if one.needs_crawl and (one.is_queued or one.status is not Status.OK)
            ]
            hosts = {one.entry: named_site(one.entry) or "" for one in found}
            times = plans.crawl_times(connection, hosts.values())
        states = self._queue.states(list(hosts))
        if not offline:
            due = [one.entry for one in found if one.is_queued or one.status in _UNREAD]
            states |= self._queue.offer([entry for entry in due if entry not in states])
        crawls = {}
        for one in found:
            is_held, tried_at = times.get(hosts[one.entry], (False, None))
            # What was queued a moment ago counts as pending, so the page asks once more.
            if states.get(one.entry) in (CrawlState.UNDER_WAY, CrawlState.QUEUE_FULL) or (
                one.is_queued and states.get(one.entry) is CrawlState.DONE
            ):
                crawls[one.entry] = Crawl("reading" if is_held else "waiting", tried_at)
            else:
                crawls[one.entry] = Crawl(None, tried_at)
        return crawls

    def _target_name(self, typed: str) -> str:
        return parse_target(typed, self._answers.champions.current().model.groups).name


def _own_target(settings: plans.PlanSettings, named: NamedModel) -> Target:
    """A plan must open even under a new model that lacks its target's groups."""
    try:
        return parse_target(settings.target, named.model.groups)
    except InputError:
        note = f"The estimates no longer cover the target “{settings.target}”. Choose another."
        return replace(parse_target(EVERYONE, named.model.groups), notes=(note,))


def _read(data: bytes) -> PlacementList:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "the list")).write_bytes(data)
        try:
            listed = read_placements(path)
        except InputError as error:
            source, cause = (
                str(part).replace(f"{folder}/", "") for part in (error.source, error.cause)
            )
            raise InputError(source, cause, error.place) from None
    if (count := len(listed.placements)) > MAX_PLACEMENTS:
        cause = f"it has {count:,} placements, and a saved plan may have {MAX_PLACEMENTS:,}"
        raise InputError("the list", cause)
    return listed
