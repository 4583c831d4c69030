"""Estimates that stop early, against the full crawl's."""

import io
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice

import pandas as pd

from benchmarks.speed.linked_sites import LinkedSite, linked_sites
from benchmarks.speed.measuring import Bench, alone, require, row
from benchmarks.speed.web_server import serving
from sitecensus.pipeline.open_files import allow_open_files

FULL_BUDGET = 100
TOLERANCE_POINTS = 2
_ABSOLUTE = re.compile(r"""(?:https?:|(?<=["']))//[\w.-]+(?::\d+)?""", re.IGNORECASE)


def measure(bench: Bench, half: str = "scoring") -> None:
    """The rule was chosen on the other half. At the default delay, a page is a second."""
    sites = linked_sites(bench.data, bench.sites, half, bench.sized(20))
    with _served(sites) as names:
        (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
        early = _predict(bench, "--sites", listed)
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
    """The default concurrency and delay, with each site on an address of its own."""
    allow_open_files()
    sites = linked_sites(bench.data, bench.sites, "scoring", each=4)
    with _served(list(islice(cycle(sites), bench.sized(512)))) as names:
        (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
        bench.sitecensus("status")
        before = _cpu_seconds()
        run = bench.sitecensus("predict", "--sites", listed, "--allow-private", "--format", "csv")
        cpu_ms = 1000 * (_cpu_seconds() - before)
    found = pd.read_csv(io.StringIO(run.output))
    pages = found.pages.sum()
    check = f"all ok; {pages:,} pages, {cpu_ms / pages:.0f} ms of CPU a page"
    work = f"Predict {len(names):,} unseen sites at once at the default delay"
    alone(work, f"{run.seconds:.0f} s", run, require(set(found.status) == {"ok"}, check))


def _cpu_seconds() -> float:
    """Of the children that have ended."""
    return sum(os.times()[2:4])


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


@contextmanager
def _served(sites: list[LinkedSite]) -> Iterator[list[str]]:
    addresses = (f"127.1.{n // 250}.{1 + n % 250}" for n in range(len(sites) + 1))
    sockets = [socket.create_server((address, 0)) for address in addresses]
    elsewhere, *names = ("{}:{}".format(*listening.getsockname()) for listening in sockets)
    by_name = {name: site.pages for name, site in zip(names, sites, strict=True)}

    def find(host: bytes, path: bytes) -> bytes | None:
        file = path + b"index.html" if path.endswith(b"/") else path
        html = by_name.get(host.decode(), {}).get(file.decode(), "")
        # Links to real hosts are turned to a loopback host that has no pages.
        return _ABSOLUTE.sub(f"http://{elsewhere}", html).encode()

    with serving(sockets, find):
        yield names
