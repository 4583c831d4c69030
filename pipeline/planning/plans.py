"""A plan: placements, their estimates and a target, with the totals that follow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum, sqrt
from typing import NamedTuple

import numpy as np

from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.models.intervals import THIN_WORDS
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.planning.fit import (
    Audiences,
    Fit,
    TargetShare,
    best_first,
    target_notes,
    target_shares,
)
from sitecensus.pipeline.planning.inventory import Kind
from sitecensus.pipeline.planning.placements import Placement, PlacementList
from sitecensus.pipeline.planning.targets import Target
from sitecensus.pipeline.status import Status

# One model answers for every site, so their errors do not wholly cancel in a long list.
ERROR_CORRELATION = 0.25
# The sensitive kinds that advertisers usually block. The others, such as health, are only marked.
UNSUITABLE = frozenset({"adult", "gambling", "drugs", "weapons"})


@dataclass(frozen=True, slots=True)
class Row:
    placement: Placement
    estimate: Estimate | None
    """None unless the placement is a site. A section without pages has its whole site's."""
    target: TargetShare | None
    weight: float
    """Its impressions; in a list without any, its cost; in a list without either, one."""

    @property
    def status(self) -> Status | Kind:
        return self.estimate.status if self.estimate else self.placement.kind

    @property
    def sensitive(self) -> tuple[str, ...]:
        return self.estimate.sensitive if self.estimate else ()

    @property
    def is_unsuitable(self) -> bool:
        return not UNSUITABLE.isdisjoint(self.sensitive)

    @property
    def is_from_whole_site(self) -> bool:
        return self.estimate is not None and self.estimate.site != self.placement.entry

    @property
    def on_target_impressions(self) -> float | None:
        impressions = self.placement.impressions
        return None if impressions is None or not self.target else impressions * self.target.share

    @property
    def on_target_cost(self) -> float | None:
        cost = self.placement.cost
        return None if cost is None or not self.target else cost * self.target.share

    @property
    def cpm(self) -> float | None:
        return _per_thousand(self.placement.cost, self.placement.impressions)

    @property
    def on_target_cpm(self) -> float | None:
        return _per_thousand(self.placement.cost, self.on_target_impressions)

    @property
    def is_included(self) -> bool:
        return self.target is not None and self.target.fit is Fit.GOOD and not self.is_unsuitable

    @property
    def is_excluded(self) -> bool:
        return self.is_unsuitable or (self.target is not None and self.target.fit is Fit.POOR)


class Part(NamedTuple):
    """Some of a plan's placements."""

    placements: int
    share: float
    """Of the plan's weight."""
    impressions: float | None
    cost: float | None


@dataclass(frozen=True)
class Totals:
    whole: Part
    estimated: Part
    """Its share is the plan's coverage. All that follows is of these placements alone."""
    target: TargetShare | None
    audience: dict[str, TargetShare]
    """By `attribute:group`."""
    on_target_impressions: float | None
    on_target_cpm: float | None
    priced_cost: float | None = None
    """The cost behind that CPM, which leaves out placements whose impressions are not given."""


@dataclass(frozen=True)
class Plan:
    target: Target
    rows: list[Row]
    """The best fit first; then those without an estimate, the largest first."""
    totals: Totals
    weighted_by: str
    """`impressions`, `cost` or `placements`."""
    currency: str
    notes: tuple[str, ...]

    def part(self, rows: Sequence[Row]) -> Part:
        return _part(rows, fsum(row.weight for row in self.rows))


def make_plan(
    listed: PlacementList, estimates: Mapping[str, Estimate], target: Target, model: AudienceModel
) -> Plan:
    """`estimates` holds one for the `entry` of each placement that is a site."""
    weighted_by, weights = _weights(listed.placements)
    largest = sorted(zip(listed.placements, weights, strict=True), key=lambda pair: -pair[1])
    found = [estimates[p.entry] if p.kind is Kind.SITE else None for p, _ in largest]
    shares = target_shares(target, model, [e or Estimate("", Status.INVALID_SITE) for e in found])
    rows = [Row(largest[at][0], found[at], shares[at], largest[at][1]) for at in best_first(shares)]
    notes = (*target_notes(target, model), *listed.notes)
    if weighted_by != "impressions":
        instead = "by its cost" if weighted_by == "cost" else "the same"
        notes += (f"The list has no impressions, so each placement counts {instead}.",)
    if partial := sum(row.status is Status.PARTIAL for row in rows):
        some = "1 site" if partial == 1 else f"{partial:,} sites"
        notes += (f"{some} could be read only in part, so the figures may change on a retry.",)
    if any(e and e.words >= THIN_WORDS for e in found) and not any(e and e.topics for e in found):
        notes += ("The model found no topics, so no site is marked as sensitive.",)
    return Plan(target, rows, _totals(rows, model), weighted_by, listed.currency, notes)


def with_whole_sites(
    estimates: Sequence[Estimate], stored: Callable[[list[str]], Iterable[Estimate]]
) -> dict[str, Estimate]:
    """By entry. A page or section without an estimate takes its site's, if that is `stored`."""
    hosts = {e.site: named_site(e.site) for e in estimates if not e.shares}
    parts = {entry: host for entry, host in hosts.items() if host and not entry.endswith(host)}
    wholes = {e.site: e for e in stored(list(set(parts.values()))) if e.shares} if parts else {}
    return {e.site: wholes.get(parts.get(e.site, ""), e) for e in estimates}


def _weights(placements: Sequence[Placement]) -> tuple[str, list[float]]:
    for name in ("impressions", "cost"):
        if any(weights := [max(getattr(one, name) or 0.0, 0.0) for one in placements]):
            return name, weights
    return "placements", [1.0] * len(placements)


def _totals(rows: Sequence[Row], model: AudienceModel) -> Totals:
    total, answered = fsum(row.weight for row in rows), [row for row in rows if row.target]
    totals = Totals(_part(rows, total), _part(answered, total), None, {}, None, None)
    if not totals.estimated.share:
        return totals
    weights = np.array([row.weight for row in answered]) / (total * totals.estimated.share)
    targets = [row.target for row in answered if row.target]
    audiences = Audiences.of([row.estimate for row in answered if row.estimate], model)

    def weighted(shares: object, margins: object, average: float) -> TargetShare:
        errors = weights * np.array(margins, float)
        variance = (1 - ERROR_CORRELATION) * errors @ errors + ERROR_CORRELATION * errors.sum() ** 2
        margin = None if np.isnan(variance) else sqrt(variance)
        return TargetShare(float(weights @ np.array(shares)), margin, average)

    groups = zip(audiences.shares.T, audiences.margins.T, model.training_mean.tolist(), strict=True)
    priced = [
        row for row in answered if None not in (row.placement.cost, row.on_target_impressions)
    ]
    cost = _sum([row.placement.cost for row in priced])
    return replace(
        totals,
        target=weighted(
            [t.share for t in targets], [t.margin for t in targets], targets[0].average
        ),
        audience={name: weighted(*group) for name, group in zip(model.groups, groups, strict=True)},
        on_target_impressions=_sum([row.on_target_impressions for row in answered]),
        on_target_cpm=_per_thousand(cost, _sum([row.on_target_impressions for row in priced])),
        priced_cost=cost,
    )


def _part(rows: Sequence[Row], total_weight: float) -> Part:
    return Part(
        len(rows),
        fsum(row.weight for row in rows) / (total_weight or 1),
        _sum([row.placement.impressions for row in rows]),
        _sum([row.placement.cost for row in rows]),
    )


def _sum(numbers: Sequence[float | None]) -> float | None:
    known = [number for number in numbers if number is not None]
    return fsum(known) if known else None


def _per_thousand(cost: float | None, impressions: float | None) -> float | None:
    return 1000 * cost / impressions if cost is not None and impressions else None
