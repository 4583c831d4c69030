"""The `plan` and `similar` commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from sitecensus.cli.flags import with_flags
from sitecensus.cli.output import Format, note, print_rows, print_table, say
from sitecensus.cli.predicting import show_provisional
from sitecensus.spiders.arguments import CrawlArguments

if TYPE_CHECKING:
    from sitecensus.pipeline.planning.plans import Plan, Row
    from sitecensus.plans import NamedPlan

_ROWS_SHOWN, _NAMES_SHOWN = 10, 5
_FORMATS = {"similarity": ".2f", "target_share": ".1%", "target_index": ".0f", "words": ","}
_NOT_IN_TABLES = ("shared_topics", "target_low", "target_high", "basis")


@with_flags(CrawlArguments)
def plan(
    file: Path,
    /,
    *,
    target: str = "everyone",
    offline: bool = False,
    output: list[Path] | None = None,
    listing: Annotated[Literal["include", "exclude"], Parameter(name="--list")] = "include",
    format: Literal["table", "json", "csv", "jsonl"] = "table",
    model: str | None = None,
    **options: Any,
) -> None:
    """Work out how well a list of placements reaches a target audience.

    Example: sitecensus plan placements.csv --target "women 25-54" --output plan.xlsx

    Args:
        file: An ad platform's placement report, a media plan or a list of sites.
        target: Such as "women 25-54", "M35+" or "gender:female,age:18-24".
        offline: Use stored pages only.
        output: Write a workbook (.xlsx), a table (.csv), a report (.html) or a bare list (.txt).
            Repeat it for several files.
        listing: Whether a .txt file lists the sites to include or those to exclude.
        format: json holds the totals and every placement; csv and jsonl the placements alone.
        model: A line, a version, `starter` or an exported file, in place of the champion.
    """
    from sitecensus.api.planning import find_plan

    found = find_plan(
        file, target, offline, model, output or [], listing, show_provisional, **options
    )
    for remark in filter(None, (found.named.notice, *found.plan.notes)):
        note(remark)
    if format == "json":
        print(json.dumps(found.as_json(), indent=2))
    elif format == "table":
        _print_plan(found)
    else:
        print_rows(found.columns(), found.rows(), format)
    for path in output or ():
        which = f", the sites to {listing}" if path.suffix.lower() == ".txt" else ""
        note(f"Wrote {path}{which}")


@with_flags(CrawlArguments)
def similar(
    *site: str,
    top: int = 20,
    target: str | None = None,
    offline: bool = False,
    format: Format = "table",
    model: str | None = None,
    **options: Any,
) -> None:
    """Find stored sites like these, or the best of the whole store for a target.

    Example: sitecensus similar example.com example.org --target "women 25-54" --top 50

    Args:
        site: Domains or addresses, or one file that lists them.
        top: How many to find.
        target: The best for it come first. With no site, all stored sites are ranked.
        offline: Do not crawl a site that is named but not yet stored.
        format: csv and jsonl hold more columns.
        model: A line, a version, `starter` or an exported file, in place of the champion.
    """
    from sitecensus.api.planning import search_store
    from sitecensus.similar_sites import similar_columns, similar_rows

    sites = site[0] if len(site) == 1 else site
    found, named = search_store(sites, top, target, offline, model, **options)
    for remark in filter(None, (named.notice if found.target else None, *found.notes)):
        note(remark)
    columns, rows = similar_columns(found), list(similar_rows(found))
    if format == "table":
        shown = [(at, name) for at, name in enumerate(columns) if name not in _NOT_IN_TABLES]
        rows = [[_cell(name, row[at]) for at, name in shown] for row in rows]
        columns = [name for _, name in shown]
    print_rows(columns, rows, format)


def _print_plan(found: "NamedPlan") -> None:
    from sitecensus.pipeline.planning.shift import best_shift
    from sitecensus.reports import wording

    plan, totals = found.plan, found.plan.totals
    say(wording.headline(plan))
    if share := totals.target:
        interval = (
            "" if share.low is None else f" (80% interval {share.low:.1%} to {share.high:.1%})"
        )
        say(f"On target: {share.share:.1%}{interval}, index {share.index:.0f}")
    if totals.on_target_impressions is not None:
        cpm = _money(totals.on_target_cpm, plan)
        say(f"On-target impressions: {totals.on_target_impressions:,.0f}{cpm and f', CPM {cpm}'}")
    say(f"Coverage: {totals.estimated.share:.1%} of {plan.weighted_by}\n")
    parts = {wording.CLASSES[key]: part for key, part in wording.breakdown(plan).items()}
    rows = [
        (name, f"{p.placements:,}", f"{p.share:.1%}", _count(p.impressions), _money(p.cost, plan))
        for name, p in (parts | {"All": totals.whole}).items()
    ]
    print_table(["", "placements", "share", "impressions", "cost"], rows)
    sure = [row for row in plan.rows if row.target and not row.target.is_thin]
    if len(plan.rows) <= 3 * _ROWS_SHOWN:
        _print_rows("placement", plan.rows, plan)
    elif sure:
        _print_rows("best fit", sure[:_ROWS_SHOWN], plan)
        _print_rows("worst fit", sure[_ROWS_SHOWN:][: -_ROWS_SHOWN - 1 : -1], plan)
    for mark in wording.marked(plan):
        rows_marked = (row for row in plan.rows if wording.mark_of(row) == mark)
        names = [f"{row.placement.name} ({', '.join(row.sensitive)})" for row in rows_marked]
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
        say(f"\n{mark.capitalize()}: {', '.join(names[:_NAMES_SHOWN])}{more}")
    if shift := best_shift(plan):
        say(f"\n{wording.shift_summary(plan, shift)}")


def _print_rows(title: str, rows: "list[Row]", plan: "Plan") -> None:
    if not rows:
        return
    cells = [
        (
            row.placement.name,
            row.target.fit + " (partial)" * (row.status == "partial") if row.target else row.status,
            row.target and f"{row.target.share:.1%}",
            row.target and f"{row.target.index:.0f}",
            _count(row.placement.impressions),
            _money(row.on_target_cpm, plan),
            ", ".join(row.estimate.topics[:2] if row.estimate else ()),
        )
        for row in rows
    ]
    say()
    print_table(
        [title, "fit", "on target", "index", "impressions", "on-target CPM", "topics"], cells
    )


def _cell(column: str, value: object) -> object:
    return value if value is None else format(value, _FORMATS.get(column, ""))


def _count(number: float | None) -> str:
    return "" if number is None else f"{number:,.0f}"


def _money(amount: float | None, plan: "Plan") -> str:
    from sitecensus.reports.wording import money

    return "" if amount is None else money(amount, plan.currency, 2)
