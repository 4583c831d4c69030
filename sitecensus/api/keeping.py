"""Looking into the store, and removing from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sitecensus.flows.servers import addresses
from sitecensus.pipeline.errors import InputError, ServerError
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import models, overview
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.leases import named_link, row_name
from sitecensus.pipeline.store.upkeep import Cleared, clear_by_age, forget_sites

if TYPE_CHECKING:
    from pandas import DataFrame

    from sitecensus.flows.servers.problems import RunProblem


@dataclass(frozen=True)
class Overview:
    home: Path
    totals: overview.Totals
    champion: str | None
    """The version that answers by default. None for the starter."""
    lines: dict[str, models.Champion]
    """Each line's champion."""
    refusal: str | None
    """Why the newest model is not the champion."""
    servers: addresses.Addresses | None
    runs: "list[RunProblem]"
    """The deployments' runs that failed or are overdue."""
    schedule_warning: str | None
    """Why no schedule may be running."""


def status() -> Overview:
    """What is stored, which model answers, where the servers are, and which runs need a look."""
    home = Settings().home
    with open_store().connect() as connection:
        champion = models.default_champion(connection)
        return Overview(
            home,
            overview.totals(connection),
            str(champion.version) if champion else None,
            models.champions(connection),
            models.last_refusal(connection, champion.line if champion else None),
            addresses.running_servers(home),
            *_schedules(home),
        )


def _schedules(home: Path) -> tuple["list[RunProblem]", str | None]:
    if api := addresses.prefect_api(home):
        from sitecensus.flows.servers.problems import run_problems

        try:
            return run_problems(*api), None
        except ServerError as error:
            return [], str(error)
    if addresses.was_killed(home):
        return [], "none start, since `sitecensus up` was killed or lost power; start it again"
    return [], None


def list_sites(only: Status | str | None = None) -> "DataFrame":
    """Each stored site's status and pages, or only those of the sites with one status."""
    from pandas import DataFrame

    return DataFrame(site_rows(only), columns=overview.SiteRow._fields)


def site_rows(only: Status | str | None) -> list[overview.SiteRow]:
    with open_store().connect() as connection:
        return overview.list_sites(connection, Status(only) if only else None)


def clear(*, pages_days: float | None = None, results_days: float | None = None) -> Cleared:
    """Delete the pages, or the pruned text and term counts, that are older than these ages."""
    with open_store().begin() as connection:
        return clear_by_age(connection, pages_days, results_days)


def forget(*sites: str) -> list[str]:
    """Delete sites with their pages, links, labels and scores. Returns the names deleted.

    An address with a path names only the section that was crawled for it.
    """
    names = {typed: _stored_name(typed) for typed in sites}
    with open_store().begin() as connection:
        gone = forget_sites(connection, names.values())
        if unknown := [typed for typed, name in names.items() if name not in gone]:
            raise InputError(unknown[0], "no such site is stored, so nothing was deleted")
    return gone


def _stored_name(typed: str) -> str:
    """An address that the crawler would cut down, such as `example.com/#/sport`, names nothing."""
    site, link = named_site(typed), named_link(typed)
    return row_name(site, link) if site and link and "#" not in typed else typed
