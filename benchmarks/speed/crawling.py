"""Crawling into Postgres."""

import json
import os
import re
import resource
import socket
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil
import psycopg
from sqlalchemy import Engine, func, select

from benchmarks.speed.corpus import html_sites
from benchmarks.speed.measuring import Bench, alone, compared, require, row
from benchmarks.speed.web_server import serving
from sitecensus.pipeline.addresses import page_key
from sitecensus.pipeline.store.database import client_url, embedded_url, open_engine

_ABSOLUTE = re.compile(r"""(?:https?:|(?<=["']))//[\w.-]+(?::\d+)?""", re.IGNORECASE)
_OPTIONS = ("--delay", 0, "--allow-private", "--max-pages", 100_000)
# The crawler was profiled on the first two groups, and not on the third.
_GROUPS = (
    ("python3.11-doc", "postgresql-doc-15", "python-django-doc"),
    ("cmake-doc", "git-doc", "sqlite3-doc"),
    ("libeigen3-doc", "python-sqlalchemy-doc", "wireshark-doc"),
)
_ROUNDS = 3
_WGET2_OPTIONS = (
    *("--recursive", "--level=0", "--quiet", "--ignore-tags=img,link,script"),
    # It is given addresses, not names, and may ask nothing of any other host.
    *("--no-span-hosts", "--max-redirect=0", "--no-proxy", "--no-ocsp", "--no-metalink"),
    *("--no-config", "--no-netrc", "--no-local-db"),
)


def against_baseline(bench: Bench) -> None:
    for home in ("home", "baseline"):
        bench.sitecensus("status", home=home)
    with serving_sites(html_sites(bench.sites).values()) as names:
        (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
        ours = bench.sitecensus("crawl", listed, *_OPTIONS)
        theirs = bench.python("-m", "benchmarks.speed.baseline_crawl", *names, home="baseline")
    bench.sitecensus("export", "text", texts := bench.scratch / "text.jsonl", "--method", "paper")
    stored = _keys(json.loads(line)["url"] for line in texts.read_text().split("\n") if line)
    expected = _keys(theirs.output.split())
    overlap = len(stored & expected) / len(stored | expected)
    check = require(overlap > 0.95, f"{overlap:.1%} the same pages")
    work = f"Crawl {len(stored):,} pages of {len(names)} hosts"
    compared(work, ours.seconds, theirs.seconds, [ours, theirs], check)


def cpu_a_page(bench: Bench) -> None:
    """Three sites at a time, beside wget2 and any earlier commit. Each figure is a median."""
    checkouts = [Path.cwd(), *([bench.earlier_checkout()] if bench.before else [])]
    sites = html_sites(bench.sites)
    server = open_engine(embedded_url(bench.scratch / "postgres"))
    for group in _GROUPS:
        with serving_sites([sites[name] for name in group]) as names:
            crawlers = [partial(_fetch_with_wget2, bench, names)]
            crawlers += [partial(_crawl, bench, server, names, code) for code in checkouts]
            rounds = [[crawl() for crawl in crawlers] for _ in range(_ROUNDS)]
        wget2, ours, *earlier = (sorted(runs)[_ROUNDS // 2] for runs in zip(*rounds, strict=True))
        for name, other in zip(("wget2", bench.before), (wget2, *earlier), strict=False):
            counts = f"{ours.pages:,} pages against {other.pages:,}"
            check = require(abs(ours.pages - other.pages) < 0.1 * other.pages, counts)
            ratio = f"{ours.cpu_ms_a_page / other.cpu_ms_a_page:.2f} of its CPU"
            ratio += f", {ours.seconds / other.seconds:.2f} of its time"
            row(f"Crawl {', '.join(group)}", str(ours), f"{name}: {other}", ratio, "", check)


def memory_over_a_long_list(bench: Bench) -> None:
    def find(host: bytes, path: bytes) -> bytes | None:
        page = b"<title>%b</title><p>%b</p>" % (host, b"A page with a few plain words on it. " * 20)
        return page if path == b"/" else None

    listening = socket.create_server(("127.0.0.1", 0))
    with serving([listening], find):
        for count in (bench.sized(5000), bench.sized(50_000)):
            names = (f"http://s{n}.localhost:{listening.getsockname()[1]}" for n in range(count))
            (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
            run = bench.sitecensus("crawl", listed, *_OPTIONS, home=str(count))
            check = require(f"; {count:,} are stored" in run.output, "all stored")
            alone(f"Crawl a list of {count:,} one-page sites", f"{run.seconds:.0f} s", run, check)


class _Cost(NamedTuple):
    cpu_ms_a_page: float
    seconds: float
    pages: int

    def __str__(self) -> str:
        return f"{self.cpu_ms_a_page:.2f} ms of CPU a page, {self.seconds:.1f} s"


def _crawl(bench: Bench, server: Engine, names: list[str], checkout: Path) -> _Cost:
    """The whole command and its share of Postgres, into a database that is ready and empty."""
    with server.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("drop database if exists crawl")
        connection.exec_driver_sql("create database crawl")
        postgres = psutil.Process(connection.scalar(select(func.pg_backend_pid()))).parent()
    url = client_url(server).replace("@/postgres", "@/crawl")
    environment = bench.environment() | {"SITECENSUS_DATABASE_URL": url, "PYTHONPATH": checkout}
    run = partial(subprocess.run, env=environment, stdout=DEVNULL, check=True)
    command = [sys.executable, "-P", "-m", "sitecensus"]
    (listed := bench.scratch / "sites.txt").write_text("\n".join(names))
    run([*command, "status"])
    cpu, started = cpu_seconds(postgres), perf_counter()
    run([*command, "crawl", listed, *map(str, _OPTIONS)])
    seconds, cpu = perf_counter() - started, cpu_seconds(postgres) - cpu
    with psycopg.connect(url) as database:
        (pages,) = database.execute("select count(*) from pages").fetchone()
    return _Cost(1000 * cpu / pages, seconds, pages)


def _fetch_with_wget2(bench: Bench, names: list[str]) -> _Cost:
    with TemporaryDirectory(dir=bench.scratch) as folder:
        command = ["wget2", *_WGET2_OPTIONS, *(f"http://{name}/" for name in names)]
        environment = {"PATH": os.environ["PATH"], "HOME": folder}
        cpu, started = cpu_seconds(), perf_counter()
        # Its status tells of dead links, which the sites have.
        subprocess.run(command, cwd=folder, env=environment, check=False)
        seconds, cpu = perf_counter() - started, cpu_seconds() - cpu
        pages = len(list(Path(folder).rglob("*.html")))
    return _Cost(1000 * cpu / pages, seconds, pages)


def cpu_seconds(server: psutil.Process | None = None) -> float:
    """Of the commands that have ended, with all that they started, and of a running server."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = ended.ru_utime + ended.ru_stime
    if server:
        sleep(0.2)  # A backend that is on its way out would be counted twice, or not at all.
        total += sum(sum(member.cpu_times()[:4]) for member in (server, *server.children()))
    return total


@contextmanager
def serving_sites(sites: Collection[dict[str, str]]) -> Iterator[list[str]]:
    """Each on a loopback address of its own. Yields their names."""

    def address_of(host: bytes) -> bytes:
        return host.partition(b":")[0]  # wget2 leaves the port out of its Host header.

    addresses = (f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(len(sites) + 1))
    sockets = [socket.create_server((address, 0)) for address in addresses]
    elsewhere, *names = ("{}:{}".format(*listening.getsockname()) for listening in sockets)
    # Links to real hosts are turned to a loopback host that no crawler is told to visit.
    distinct = {id(pages): pages for pages in sites}
    turned = {
        key: {
            path.encode(): _ABSOLUTE.sub(f"http://{elsewhere}", html).encode()
            for path, html in pages.items()
        }
        for key, pages in distinct.items()
    }
    served = {address_of(n.encode()): turned[id(p)] for n, p in zip(names, sites, strict=True)}

    def find(host: bytes, path: bytes) -> bytes | None:
        file = path + b"index.html" if path.endswith(b"/") else path
        return served.get(address_of(host), {}).get(file)

    with serving(sockets, find):
        yield names


def _keys(urls) -> set[int]:
    return {page_key(url.removesuffix("index.html")) for url in urls}
