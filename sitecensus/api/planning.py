"""Plans, and sites that are alike. Nothing here starts Prefect."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sitecensus.api.arguments import Sites, names_a_file
from sitecensus.api.models import ModelChoice, choose_model
from sitecensus.api.predicting import estimate
from sitecensus.api.provisional import Show
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.table import TableSource
from sitecensus.pipeline.options import with_options
from sitecensus.pipeline.planning.placements import PlacementList, read_placements
from sitecensus.pipeline.planning.plans import make_plan, with_whole_sites
from sitecensus.pipeline.planning.targets import EVERYONE, parse_target
from sitecensus.pipeline.predictor import NamedModel
from sitecensus.pipeline.stages.similar import MAX_SEEDS, Found, find_similar
from sitecensus.pipeline.store.database import open_store
from sitecensus.plans import NamedPlan
from sitecensus.reports.plan import Listing, check_output, needs_evidence, write_plan
from sitecensus.similar_sites import similar_columns, similar_rows
from sitecensus.spiders.arguments import CrawlArguments
from sitecensus.spiders.options import CrawlOptions

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class PlanResult:
    """The parts of `plan --format json`, and the lists for an ad platform."""

    target: str
    totals: dict[str, Any]
    placements: "DataFrame"
    shift: dict[str, Any] | None
    inclusion_list: list[str]
    exclusion_list: list[str]
    notes: list[str]
    notice: str | None


@with_options(CrawlArguments)
def plan(
    placements: Sites,
    target: str = EVERYONE,
    *,
    offline: bool = False,
    model: ModelChoice = None,
    output: str | PathLike[str] | None = None,
    listing: Listing = "include",
    **options: Any,
) -> PlanResult:
    """A placement list's audience, for a target such as `women 25-54`.

    Sites not yet stored are crawled, unless `offline`. `output` names an xlsx, csv, html or txt
    file to write, and `listing` says whether a txt file lists what to `include` or to `exclude`.
    """
    from pandas import DataFrame

    outputs = [] if output is None else [Path(output)]
    found = find_plan(placements, target, offline, model, outputs, listing, **options)
    parts = found.as_json()
    return PlanResult(
        parts["target"],
        parts["totals"],
        DataFrame(parts["placements"], columns=found.columns()),
        parts["shift"],
        found.inclusion_list(),
        found.exclusion_list(),
        parts["notes"],
        found.named.notice,
    )


def find_plan(
    placements: Sites,
    target: str,
    offline: bool,
    model: ModelChoice,
    outputs: list[Path],
    listing: Listing,
    show: Show | None = None,
    **options: Any,
) -> NamedPlan:
    """`plan` without pandas, which the command line has no time to import."""
    name, listed = _read(placements)
    for output in outputs:
        check_output(output)
        if (
            isinstance(placements, str | PathLike)
            and output.resolve() == Path(placements).resolve()
        ):
            raise InputError(output, "is the placement list itself: name another file")
    if listing not in ("include", "exclude"):
        raise InputError("listing", f"must be include or exclude, not {listing!r}")
    named = choose_model(model)
    wanted, explain = parse_target(target, named.model.groups), any(map(needs_evidence, outputs))
    crawl = None if offline else CrawlOptions(**options)
    stored = partial(estimate, named.model, explain=explain, crawl=None)
    estimates = with_whole_sites(
        estimate(named.model, listed.entries, explain, crawl, show), stored
    )
    found = NamedPlan(name, make_plan(listed, estimates, wanted, named.model), named)
    for output in outputs:
        write_plan(found, output, listing)
    return found


def _read(placements: Sites) -> tuple[str, PlacementList]:
    """A name for the plan, and its placements."""
    if isinstance(placements, str) and not names_a_file(placements):
        placements = [placements]
    if isinstance(placements, str | PathLike):
        return Path(placements).stem, read_placements(placements)
    if hasattr(placements, "columns"):
        return "Plan", read_placements(cast(TableSource, placements))
    return "Plan", PlacementList.of(map(str, cast(Iterable[str], placements)))


@with_options(CrawlArguments)
def similar(
    sites: Sites = (),
    *,
    top: int = 20,
    target: str | None = None,
    offline: bool = False,
    model: ModelChoice = None,
    **options: Any,
) -> "DataFrame":
    """Stored sites like these, with what they share; with a `target`, the best of them for it.

    Without sites, the whole store is ranked for the target. Sites that are named but not yet
    stored are crawled, unless `offline`.
    """
    from pandas import DataFrame

    found, named = search_store(sites, top, target, offline, model, **options)
    frame = DataFrame(similar_rows(found), columns=similar_columns(found))
    frame.attrs |= {"notice": named.notice, "notes": found.notes}
    return frame


def search_store(
    sites: Sites, top: int, target: str | None, offline: bool, model: ModelChoice, **options: Any
) -> tuple[Found, NamedModel]:
    """`similar` without pandas."""
    named, listed = choose_model(model), _read(sites)[1]
    wanted = None if target is None else parse_target(target, named.model.groups)
    if listed.placements and not listed.entries:
        raise InputError(listed.placements[0].name[:60], "is not a web site")
    if listed.entries and not offline and len(listed.entries) <= MAX_SEEDS:
        estimate(named.model, listed.entries, False, CrawlOptions(**options))
    return find_similar(open_store(), named.model, listed.entries, wanted, top), named
