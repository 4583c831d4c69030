"""Commands that bring in pages and labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sitecensus
from sitecensus.cli.flags import with_flags
from sitecensus.cli.output import say
from sitecensus.cli.summaries import print_statuses
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.plurals import counted
from sitecensus.spiders.arguments import CrawlArguments

if TYPE_CHECKING:
    from sitecensus.api.collecting import ImportedLabels


@with_flags(CrawlArguments)
def crawl(sites: str | None = None, /, *, top: int | None = None, **options: Any) -> None:
    """Crawl a list of sites, or resume it.

    Example: sitecensus crawl tranco.csv --top 5000 --contact ops@example.org

    Args:
        sites: A ranking, a spreadsheet or plain lines. Without it: the listed sites that are due.
        top: Only this many of the best ranked.
    """
    summary = sitecensus.crawl(sites, top=top, **options)
    say(
        f"Fetched {summary.fetched:,} pages in {summary.seconds:,.0f} s; "
        f"{summary.pages:,} are stored."
    )
    _print_outcome(summary.statuses, summary.dropped)


def import_labels(file: Path, /, *, source: str = "default", replace: bool = False) -> None:
    """Import audience figures.

    Example: sitecensus import labels audiences.xlsx --source vendor

    Args:
        file: A `site` column and one `attribute:group` column a share, or a vendor's export.
        source: The name to keep them under.
        replace: Drop what the source held before.
    """
    _print_labels(sitecensus.import_labels(file, source=source, replace=replace), source)


def import_panel(
    *, people: Path, visits: Path, source: str = "panel", min_visitors: int = 5
) -> None:
    """Compute labels from a browsing panel.

    Example: sitecensus import panel --people people.csv --visits visits.csv

    Args:
        people: One row a person, with their groups and an optional weight.
        visits: Rows of a person and a site or address.
        source: The name to keep the labels under, replacing what it held.
        min_visitors: Leave out sites that fewer people visited.
    """
    labels = sitecensus.import_panel(people, visits, source=source, min_visitors=min_visitors)
    _print_labels(labels, source)


def import_pages(*paths: Path) -> None:
    """Import saved pages.

    Example: sitecensus import pages crawl.warc.gz mirror/ pages.jsonl

    Args:
        paths: WARC, WACZ or WET files, wget mirrors, or JSON Lines of `url` and `html` or `text`.
    """
    if not paths:
        raise InputError("import pages", "name a file or a folder")
    summary = sitecensus.import_pages(*paths)
    say(
        f"Imported {counted(summary.pages, 'page')} of {counted(summary.sites, 'site')}; "
        f"{summary.stored:,} are new or changed."
    )
    _print_outcome(summary.statuses, summary.dropped)


def import_weights(file: Path, /) -> None:
    """Import inlink counts or page views, to weigh a site's pages.

    Example: sitecensus import weights page-views.csv

    Args:
        file: A `url` column and a column of counts.
    """
    read, matched = sitecensus.import_weights(file)
    say(f"Imported weights for {read:,} addresses; they reach {matched:,} stored pages.")


def _print_labels(labels: "ImportedLabels", source: str) -> None:
    sites = counted(len(labels), "site")
    say(f"Imported labels for {sites} into {source!r}: {', '.join(labels.groups)}.")
    if labels.replaced:
        say(f"They replaced the earlier figures of {counted(labels.replaced, 'site')}.")


def _print_outcome(statuses: "Mapping[sitecensus.Status, int]", dropped: Mapping[str, int]) -> None:
    print_statuses(statuses)
    if dropped:
        say("Left out: " + ", ".join(f"{n:,} {why}" for why, n in sorted(dropped.items())) + ".")
    say("`sitecensus status --list` shows each site.")
