"""Estimates that stop early, against the full crawl's."""

import io
from itertools import cycle, islice

import pandas as pd

from benchmarks.speed.corpus import html_sites
from benchmarks.speed.crawling import cpu_seconds, serving_sites
from benchmarks.speed.linked_sites import linked_sites
from benchmarks.speed.measuring import Bench, alone, require, row
from sitecensus.pipeline.open_files import allow_open_files

FULL_BUDGET = 100
TOLERANCE_POINTS = 2


def measure(bench: Bench, half: str = "scoring") -> None:
    """The rule was chosen on the other half. At the default delay, a page is a second."""
    sites = linked_sites(bench.data, bench.sites, half, bench.sized(20))
    with serving_sites([site.pages for site in sites]) as names:
        (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
        bench.sitecensus("status")
        before = cpu_seconds()
        early = _predict(bench, "--sites", listed)
        cpu_ms = 1000 * (cpu_seconds() - before) / early.pages.sum()
        row("CPU of an estimate, from fetching to answering", f"{cpu_ms:.1f} ms a page", *[""] * 4)
        full = _predict(bench, "--sites", listed, "--max-pages", FULL_BUDGET)
        require(set(early.status) == set(full.status) == {"ok"}, "every site has an answer")
        gaps = 100 * (early.filter(like=":") - full.filter(like=":")).abs()
        found = early.assign(full=full.pages, worst=gaps.max(axis=1), average=gaps.mean(axis=1))
        found["kind"] = [site.kind for site in sites]
        # A small site ends early whatever the rule.
        found = found[found.full > FULL_BUDGET / 2]
        for kind, some in [*found.groupby("kind", sort=False), ("all", found)]:
            _report(kind, some)
        real = found[found.kind == sites[0].kind].sort_values("pages")
        middle = real.iloc[(len(real) - 1) // 2]
        bench.sitecensus("status", home="timed")
        run = bench.sitecensus("predict", middle.site, "--allow-private", home="timed")
    check = require(f"({middle.pages} pages" in run.output, f"{middle.pages} pages")
    alone("Predict the median real site at the default delay", f"{run.seconds:.0f} s", run, check)


def many_at_once(bench: Bench) -> None:
    """Real sites, each served many times over, at the default concurrency and delay."""
    allow_open_files()
    sites = list(islice(cycle(html_sites(bench.sites).values()), bench.sized(512)))
    with serving_sites(sites) as names:
        (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
        run = bench.sitecensus("crawl", listed, "--allow-private", "--max-pages", 20)
    found = pd.read_csv(io.StringIO(bench.sitecensus("status", "--list", "--format", "csv").output))
    check = require(set(found.status) == {"ok"}, f"all ok, {found.pages.sum():,} pages")
    alone(f"Crawl 20 pages of {len(names):,} sites at once", f"{run.seconds:.0f} s", run, check)


def _report(kind: str, sites: pd.DataFrame) -> None:
    early, full = sites.pages.median(), sites.full.median()
    close = (sites[["average", "worst"]] <= TOLERANCE_POINTS).sum()
    check = (
        f"mean {sites.pages.mean():.0f} pages; within {TOLERANCE_POINTS} points: {close.average} "
        f"on the mean group, {close.worst} on every group; worst group's gap: median "
        f"{sites.worst.median():.1f}, nine in ten {sites.worst.quantile(0.9):.1f}"
    )
    work = f"Median pages for an estimate, {kind} ({len(sites)} sites)"
    row(work, f"{early:.0f}", f"{full:.0f}", f"{full / early:.1f}x", "", check)


def _predict(bench: Bench, *arguments: object) -> pd.DataFrame:
    run = bench.sitecensus(
        "predict", *arguments, "--delay", 0, "--allow-private", "--format", "csv"
    )
    return pd.read_csv(io.StringIO(run.output))
