"""A placement report, a media plan or a bare list of sites, read as merged placements."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import fsum, isnan, nan

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.site_lists import SITE_COLUMNS
from sitecensus.pipeline.inputs.table import Table, TableSource, plain_name, read_table
from sitecensus.pipeline.planning.amounts import (
    AmountColumns,
    amount_columns,
    read_amounts,
)
from sitecensus.pipeline.planning.inventory import Inventory, Kind, inventory_of
from sitecensus.pipeline.planning.total_rows import rows_of_figures, unlabelled_totals
from sitecensus.pipeline.plurals import counted

MAX_ROWS = 500_000
_PLACEMENT_COLUMNS = (
    "placement", "site", "domain", "placement url", "placement (group)", "placement (detail)",
    "placements", "app/url", "site/app", "app/site", "site or app", "domain/app", "site domain",
    "site name", "site (cm360)", "publisher url", "publisher", "publisher name", "inventory",
    "automatic placement", "emplacement", "emplazamiento", "posizionamento", "plaatsing",
    "group_placement_view.target_url", "group_placement_view.placement",
    "detail_placement_view.target_url", "detail_placement_view.placement", *SITE_COLUMNS,
)  # fmt: skip
_APP_COLUMNS = ("app", "app name", "app bundle", "bundle id", "app id", "mobile application")
_TYPE_COLUMNS = (
    "placement type", "type", "inventory type", "site type", "environment", "supply type", "typ",
    "tipo", "group_placement_view.placement_type", "detail_placement_view.placement_type",
)  # fmt: skip
_NEXT_ENTRY = re.compile(r"\s+|[,;](?=(?:https?://)?[\w.@-]+\.(?!s?html?\b|php\b)\w\w)")
_SAMPLED_ROWS = 200


@dataclass(frozen=True, slots=True)
class Placement:
    name: str
    kind: Kind
    impressions: float | None = None
    cost: float | None = None
    listed_as: tuple[str, ...] = ()
    """The spellings that were merged into it."""
    scheme: str = ""

    @property
    def entry(self) -> str:
        """What the store and the crawler are asked for."""
        return self.scheme + self.name


@dataclass(frozen=True)
class PlacementList:
    placements: tuple[Placement, ...]
    currency: str = ""
    notes: tuple[str, ...] = ()
    """How the list was read."""

    @property
    def entries(self) -> list[str]:
        """Of the placements that are sites."""
        return [one.entry for one in self.placements if one.kind is Kind.SITE]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "PlacementList":
        """Placements without impressions or cost."""
        return cls(_merged((inventory_of(c.strip()), c.strip(), nan, nan) for c in cells))


def read_placements(source: TableSource) -> PlacementList:
    """One placement for each site, section, app or channel, in order of first mention."""
    keys = (*_PLACEMENT_COLUMNS, *_APP_COLUMNS)
    table = read_table(source, keys, is_data=_names_inventory, comments=True)
    if not table:
        raise InputError(table.source, "the list has no rows")
    if len(table) > MAX_ROWS:
        raise InputError(table.source, f"a list may have {MAX_ROWS:,} rows, not {len(table):,}")
    if not any(table.header) and (loose := _loose_cells(table)):
        return PlacementList.of(loose)
    at = _placement_column(table)
    columns = amount_columns(table, at)
    found = _inventory(table, at)
    named = [one for one, _ in found]
    rows = rows_of_figures(table, at, named, columns)
    if all(named[row].kind is Kind.INVALID for row in rows):
        raise InputError(table.source, "no row names a site, such as example.com, or an app")
    figured = table.take(rows)
    amounts = read_amounts(figured, columns)
    sums = unlabelled_totals(figured, [named[row] for row in rows], amounts)
    figures = zip(rows, amounts.impressions.tolist(), amounts.cost.tolist(), strict=True)
    kept = [
        (*found[row], n, cost) for place, (row, n, cost) in enumerate(figures) if place not in sums
    ]
    placements = _merged(kept)
    notes = _notes(table, columns, len(table) - len(kept), len(kept) - len(placements))
    return PlacementList(placements, amounts.currency, notes)


@lru_cache(maxsize=1 << 12)
def _is_named(cell: str) -> bool:
    """Whether a cell is plainly a site, an app or a channel. A bare number could be anything."""
    kind = inventory_of(cell).kind
    return kind not in (Kind.INVALID, Kind.UNDISCLOSED) and not cell.isdecimal()


def _names_inventory(row: Sequence[str]) -> bool:
    # The header of Google's query tool looks like domains: `metrics.impressions`.
    return any(map(_is_named, row)) and not any(cell.startswith("metrics.") for cell in row)


def _loose_cells(table: Table) -> list[str]:
    """The entries of a list that is typed several to a line; none if it is a table."""
    rows = list(zip(*table.columns, strict=True))
    if any(cell and not re.search(r"[^\W\d]", cell) for row in rows for cell in row[1:]):
        return []
    entries, is_loose = [], False
    for line in (" ".join(row).strip() for row in rows):
        pieces = [piece.strip(",;.()<>\"'") for piece in _NEXT_ENTRY.split(line)]
        is_loose |= sum(map(_is_named, pieces)) > 1
        entries += [piece for piece in pieces if _is_named(piece) or "@" in piece] or [line]
    return entries if is_loose else []


def _placement_column(table: Table) -> int:
    """Content decides, since `Placement` may hold names beside a column of addresses."""
    known = [plain_name(name) for name in (*_PLACEMENT_COLUMNS, *_APP_COLUMNS)]

    def merit(at: int) -> tuple[bool, int, int]:
        sample = table.columns[at][:: len(table) // _SAMPLED_ROWS + 1]
        name, named = plain_name(table.header[at]), sum(map(_is_named, sample))
        is_site_column = name in known[: len(_PLACEMENT_COLUMNS)]
        return is_site_column and named > 0, named, -[*known, name].index(name)

    return max(range(len(table.columns)), key=merit)


def _inventory(table: Table, at: int) -> list[tuple[Inventory, str]]:
    """What each row names, and as what. A row without an address may have a name or an app's."""
    types = table.find(*_TYPE_COLUMNS)
    apps, names = table.find(*_APP_COLUMNS), table.find("placement")
    classify = lru_cache(maxsize=None)(inventory_of)
    found = []
    for row, cell in enumerate(table.columns[at]):
        typed_as = "app" if at == apps else "" if types is None else table.columns[types][row]
        for other, other_type in ((apps, "app"), (names, typed_as)):
            is_unnamed = classify(cell, typed_as).kind is Kind.UNDISCLOSED
            if is_unnamed and other is not None and table.columns[other][row].strip("-"):
                cell, typed_as = table.columns[other][row], other_type
        found.append((classify(cell, typed_as), cell))
    return found


def _merged(rows: Iterable[tuple[Inventory, str, float, float]]) -> tuple[Placement, ...]:
    by_name = defaultdict(list)
    for row in rows:
        by_name[row[0].kind, row[0].name].append(row)
    placements = []
    for (kind, name), same in by_name.items():
        found, typed, impressions, cost = zip(*same, strict=True)
        scheme = min(one.scheme for one in found)
        spellings = tuple(dict.fromkeys(cell[: len(name) + 200] for cell in typed))
        placements.append(Placement(name, kind, _sum(impressions), _sum(cost), spellings, scheme))
    return tuple(placements)


def _sum(numbers: Sequence[float]) -> float | None:
    known = [number for number in numbers if not isnan(number)]
    return round(fsum(known), 6) if known else None


def _notes(table: Table, columns: AmountColumns, skipped: int, merged: int) -> tuple[str, ...]:
    def heading(at: int) -> str:
        return f"“{table.header[at]}”" if table.header[at] else f"column {at + 1}"

    read = [
        f"{what} from {heading(at)}"
        for what, at in zip(("impressions", "cost", "the CPM"), columns, strict=True)
        if at is not None and (what != "the CPM" or len(columns.found) == 2)
    ]
    notes = [f"Read {' and '.join(read)}."] if read else []
    if merged:
        notes.append(f"Merged {counted(merged, 'row')} into others for the same placement.")
    if skipped:
        notes.append(f"Skipped {counted(skipped, 'row')} of totals or footnotes.")
    return tuple(notes)
