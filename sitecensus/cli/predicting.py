"""The `predict` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sitecensus.cli.flags import with_flags
from sitecensus.cli.output import Format, note, print_rows, print_table, say
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.plurals import counted
from sitecensus.spiders.arguments import CrawlArguments

if TYPE_CHECKING:
    from sitecensus.pipeline.models.estimates import Estimate, Evidence, Push
    from sitecensus.pipeline.predictor import NamedModel
    from sitecensus.predictions import Predictions

_WORDS_SHOWN = 4


@with_flags(CrawlArguments)
def predict(
    *site: str,
    list_file: Annotated[Path | None, Parameter(name="--sites")] = None,
    top: int | None = None,
    offline: bool = False,
    format: Format = "table",
    explain: bool = False,
    rank: str | None = None,
    segments: bool = False,
    min_index: float = 120,
    report: Path | None = None,
    model: str | None = None,
    **options: Any,
) -> None:
    """Estimate the audiences of sites, sections or pages.

    Example: sitecensus predict example.com example.org/sport/ --report audiences.html

    Args:
        site: Domains or addresses.
        list_file: A list of them. Its order and other columns are kept.
        top: Only this many of the list's best ranked.
        offline: Use stored pages only.
        format: csv and jsonl also hold intervals and indexes.
        explain: Add the words and pages that pushed each share.
        rank: Sort for a target, such as "women 25-54" or "gender:male,age:18-24".
        segments: Add IAB Audience Taxonomy 1.1 ids.
        min_index: The index that a group needs for its segments.
        report: Also write an HTML report with charts.
        model: A line's name, a version, `starter` or an exported file.
    """
    from sitecensus.api.predicting import find_predictions

    if bool(site) == bool(list_file):
        raise InputError("predict", "name some sites, or else a list with --sites FILE")
    sites = list_file or (site[0] if len(site) == 1 else site)
    in_detail = format == "table" and (explain or (len(site) == 1 and not (rank or segments)))
    threshold = min_index if segments else None
    asked = sites, top, offline, model, explain or in_detail, rank, threshold, report
    found = find_predictions(*asked, show_provisional, **options)
    for remark in filter(None, (found.named.notice, *found.notes)):
        note(remark)
    if format != "table":
        print_rows(found.columns(explain), found.rows(explain), format)
    elif in_detail and (explain or len(found.estimates) == 1):
        for estimate in found.estimates:
            _print_detail(estimate, found.named)
    else:
        print_overview(found)
    if report:
        note(f"Wrote {report}")


def show_provisional(estimate: "Estimate") -> None:
    """On stderr, so that piped output holds only the final rows."""
    shares = (f"{group.partition(':')[2]} {share:.0%}" for group, share in estimate.shares.items())
    read = "1 page" if estimate.pages == 1 else f"{estimate.pages:,} pages"
    note(f"{estimate.site} so far, from {read}: {', '.join(shares)}")


def print_overview(found: "Predictions") -> None:
    """One line a site."""
    rows = [
        [
            e.site,
            e.status,
            e.pages,
            e.basis,
            e.words,
            *(_percent(e.shares.get(group)) for group in found.groups),
            "".join(e.topics[:1]),
        ]
        for e in found.estimates
    ]
    extended = [[*row, *cells] for row, *cells in zip(rows, *found.extra.values(), strict=True)]
    print_table(
        ["site", "status", "pages", "basis", "words", *found.groups, "topic", *found.extra],
        extended,
    )


def _print_detail(estimate: "Estimate", named: "NamedModel") -> None:
    if not estimate.shares:
        from sitecensus.reports.cards import REASONS

        retry = "; a retry may help" if estimate.status.retry_may_help else ""
        say(f"{estimate.site}: no estimate ({estimate.status}{retry})")
        say(f"{REASONS[estimate.status]}\n")
        return
    seen = "in" if estimate.in_training else "not in"
    say(f"{estimate.site}: {estimate.status}, model {named.version}, {seen} its training set")
    read = f"{counted(estimate.pages, 'page')}, {counted(estimate.words, 'word')}"
    say(f"Basis:  {estimate.basis} ({read})")
    if estimate.topics:
        say(f"Topics: {', '.join(estimate.topics)}")
    if remark := named.note_on(estimate):
        say(remark)
    say()
    rows = [
        (
            group,
            _percent(share),
            f"{estimate.low[group]:.0%} to {estimate.high[group]:.0%}" if estimate.low else "",
            f"{estimate.index[group]:.0f}",
            *_reasons(estimate.evidence.get(group)),
        )
        for group, share in estimate.shares.items()
    ]
    print_table(["group", "share", "80% interval", "index", "raised by", "lowered by"], rows)
    say()
    if not estimate.evidence:
        return
    evidence = estimate.evidence[leaning := max(estimate.index, key=estimate.index.__getitem__)]
    for verb, pages in (("raises", evidence.pages_for), ("lowers", evidence.pages_against)):
        if pages and estimate.pages > 1:
            say(f"The page that most {verb} {leaning}: {pages[0].name}")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _reasons(evidence: "Evidence | None") -> tuple[str, str]:
    if not evidence:
        return "", ""
    return (
        _names(evidence.subjects_for[:1] + evidence.words_for),
        _names(evidence.subjects_against[:1] + evidence.words_against),
    )


def _names(pushes: Sequence["Push"]) -> str:
    names: dict[str, str] = {}
    for push in pushes:
        # The subject "Makeup" makes the word "makeup" a repeat.
        names.setdefault(push.name.casefold(), push.name)
    return ", ".join(list(names.values())[:_WORDS_SHOWN])
