"""Lists of sites: published rankings, spreadsheets, and plain lines of domains or URLs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sitecensus.pipeline.addresses import site_name
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.table import Table, TableSource, plain_name, read_table

SITE_COLUMNS = (
    "site", "domain", "url", "website", "host", "hostname", "origin", "domain name", "root domain",
    "site url", "website url", "address", "sites", "domains", "urls", "websites",
)  # fmt: skip
_RANK_COLUMNS = ("rank", "global rank", "ranking", "position", "tranco rank", "alexa rank")
_ORIGIN = re.compile(r"https?://([a-z0-9.-]+)(?:/|$)")
_SAMPLED_ROWS = 200
_TOLERATED_STRAYS = 10


@dataclass(frozen=True)
class SiteList:
    """A list's rows, in its order."""

    entries: list[str]
    """Each row's domain or address as typed."""
    sites: list[str | None]
    """The site that each entry names, or None."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The list's other columns by name."""

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def of(cls, entries: Iterable[str]) -> "SiteList":
        """A list of these domains or addresses, with no other columns."""
        typed = list(entries)
        return cls(typed, list(map(named_site, typed)))


def read_site_list(source: TableSource, top: int | None = None) -> SiteList:
    """Read a list, or its `top` rows: the best ranked if it has ranks, else the first."""
    if top is not None and top < 1:
        raise InputError("top", f"must be 1 or more, not {top}")
    table = read_site_table(source)
    if not table:
        raise InputError(table.source, "the list has no rows")
    if len(table) == 1 and not any(table.header):
        cells = [column[0] for column in table.columns]
        if all(map(named_site, cells)):  # one line of sites
            return SiteList.of(cells[:top])
    at = site_column(table)
    names = _column_names(table, at)
    if top is not None and top < len(table):
        table = table.take(_top_rows(table, names, top))
    entries = table.columns[at]
    sites = list(map(named_site, entries))
    strays = sites.count(None)
    if strays == len(sites) or strays > max(len(sites) / 2, _TOLERATED_STRAYS):
        row = sites.index(None)
        cause = f"not a site list: {strays:,} of {len(sites):,} rows name no site"
        raise table.error(row, f"{cause}, such as {entries[row][:60]!r}")
    return SiteList(entries, sites, {name: table.columns[at] for at, name in names.items()})


def read_site_table(source: TableSource) -> Table:
    """A table with a column of sites, whatever that column is called."""
    return read_table(source, SITE_COLUMNS, is_data=_names_a_site, comments=True)


def site_column(table: Table) -> int:
    """The column of sites. Content decides, since `Site` may hold names beside a `URL` column."""
    known = [plain_name(name) for name in SITE_COLUMNS]
    sample = [column[:_SAMPLED_ROWS] for column in table.columns]

    def merit(at: int) -> tuple[bool, int, int]:
        found = sum(named_site(cell) is not None for cell in sample[at])
        name = plain_name(table.header[at])
        return 2 * found >= len(sample[at]), -[*known, name].index(name), found

    return max(range(len(sample)), key=merit)


def named_site(cell: str) -> str | None:
    """The site that a cell names, or None."""
    origin = _ORIGIN.match(cell)  # a bare host is several times quicker to check than a URL
    try:
        return site_name(origin[1] if origin else cell)
    except ValueError:
        return None


def _names_a_site(row: Sequence[str]) -> bool:
    return any(map(named_site, row))


def _column_names(table: Table, sites_at: int) -> dict[int, str]:
    """A distinct name for each other column, by position."""
    names: dict[int, str] = {}
    for at, typed in enumerate(table.header):
        if at != sites_at:
            name = typed or f"column {at + 1}"
            names[at] = f"{name} ({at + 1})" if name in names.values() else name
    # Alexa, Tranco and Umbrella have no header and put the rank first.
    if sites_at == 1 and not any(table.header) and table.columns[0][0].rstrip(".").isdecimal():
        names[0] = "rank"
    return names


def _top_rows(table: Table, names: dict[int, str], top: int) -> Sequence[int]:
    at = table.find(*_RANK_COLUMNS)
    if at is None and names.get(0) not in ("rank", "#"):
        return range(top)
    from sitecensus.pipeline.inputs.numbers import read_numbers  # It brings NumPy.

    ranks = read_numbers(table, [at or 0], whole=True)[:, 0]
    # Stable, because CrUX gives one rank to a thousand sites. Unranked rows sort last.
    return sorted(ranks.argsort(kind="stable")[:top].tolist())
