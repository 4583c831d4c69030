"""Audience figures, kept by source."""

import logging
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, exists, func, select

from sitecensus.pipeline.errors import InputError, NotEnoughDataError
from sitecensus.pipeline.labels import NO_FOLD, Labels, attribute_columns, check_group_count
from sitecensus.pipeline.lines import line_of_source
from sitecensus.pipeline.plurals import counted
from sitecensus.pipeline.store.database import among, copy_rows
from sitecensus.pipeline.store.sites import ensure_sites, hand_over_subdomains
from sitecensus.pipeline.store.tables import labels, pages, sites
from sitecensus.pipeline.store.turns import begin_bulk_change
from sitecensus.pipeline.training_options import TrainingOptions

DEFAULT_SOURCE = "default"

log = logging.getLogger(__name__)


class Overwritten(NamedTuple):
    """What an import did to the sites that its source held before."""

    source: str
    replaced: int
    changed: int
    """Of those replaced, the ones whose figures were different."""
    removed: int

    def warn(self) -> None:
        """Say what was lost. For after the commit, when it is true."""
        counts = {"replaced different figures of": self.changed, "removed": self.removed}
        losses = [f"{loss} {counted(sites, 'site')}" for loss, sites in counts.items() if sites]
        if losses:
            log.warning("label source %r: %s", self.source, " and ".join(losses))


def save_labels(
    connection: Connection, source: str, new: Labels, replace: bool = False
) -> Overwritten:
    """Add figures to a source. A site keeps the attributes that `new` does not give for it."""
    begin_bulk_change(connection)
    before = {
        row.site_id: row for row in connection.execute(select(labels).filter_by(source=source))
    }
    stored = {} if replace else dict(before)
    if replace:
        connection.execute(delete(labels).filter_by(source=source))
    ids = ensure_sites(connection, new.sites)
    hand_over_subdomains(connection, ids)
    rows = {}
    replaced = changed = 0
    for site, values, visitors, fold in zip(
        new.sites, new.shares.tolist(), new.visitors.tolist(), new.folds.tolist(), strict=True
    ):
        given = {
            g: share for g, share in zip(new.groups, values, strict=True) if not math.isnan(share)
        }
        old = stored.pop(ids[site], None)
        attributes = attribute_columns(list(given))
        kept = (
            {g: s for g, s in old.shares.items() if g.partition(":")[0] not in attributes}
            if old
            else {}
        )
        if kept:
            _check_same_groups(source, kept, new.groups)
        earlier = before[ids[site]].shares if ids[site] in before else {}
        if lost := earlier.keys() - kept:
            replaced += 1
            changed += not all(math.isclose(earlier[g], given.get(g, -1)) for g in lost)
        rows[ids[site]] = (
            given | kept,
            (old.visitors if old and kept else None) if math.isnan(visitors) else visitors,
            (old.fold if old and kept else None) if fold == NO_FOLD else fold,
        )
    _check_same_groups(source, {g: 0 for row in stored.values() for g in row.shares}, new.groups)
    shares = [row.shares for row in stored.values()] + [row[0] for row in rows.values()]
    check_group_count(f"label source {source!r}", list({g: 0 for each in shares for g in each}))
    connection.execute(delete(labels).filter_by(source=source).where(among(labels.c.site_id, rows)))
    copy_rows(
        connection,
        labels,
        ["source", "site_id", "shares", "visitors", "fold"],
        ((source, site_id, *row) for site_id, row in rows.items()),
    )
    return Overwritten(source, replaced, changed, len(before.keys() - rows) if replace else 0)


def label_sources(connection: Connection) -> dict[str, int]:
    """The number of labelled sites in each source."""
    query = select(labels.c.source, func.count()).group_by(labels.c.source).order_by("source")
    return dict(connection.execute(query).all())


def choose_source(connection: Connection, named: str | None) -> str:
    """The named source; otherwise the only one, or the one called `default`."""
    sources = list(label_sources(connection))
    if not sources:
        raise NotEnoughDataError(
            "there are no labels; add some with `sitecensus import labels FILE`"
        )
    chosen = named or (sources[0] if len(sources) == 1 else DEFAULT_SOURCE)
    if chosen not in sources:
        problem = (
            f"there is no label source {named!r}" if named else "there are several label sources"
        )
        raise NotEnoughDataError(f"{problem}; pick one with --source: {', '.join(sources)}")
    return chosen


def source_to_train(connection: Connection, options: TrainingOptions, setting: str | None) -> str:
    """The named source; otherwise the one that the named line is called after, or the usual one."""
    lines = {source: line_of_source(source) for source in label_sources(connection)}
    own = next((source for source in lines if lines[source] == (options.name or "").lower()), None)
    source = choose_source(connection, options.source or own or setting)
    alike = [repr(other) for other in lines if lines[other] == lines[source]]
    if len(alike) > 1 and not (options.source and options.name):
        raise InputError(
            f"the label sources {' and '.join(alike)}",
            f"they would share the line {lines[source]}; give both --source and --name",
        )
    return source


def count_with_pages(connection: Connection, source: str) -> tuple[int, int]:
    """How many of a source's sites have pages, and how many it has in all."""
    has_pages = exists().where(pages.c.site_id == func.coalesce(sites.c.alias_of, sites.c.id))
    counts = select(func.count().filter(has_pages), func.count()).join_from(labels, sites)
    with_pages, labelled = connection.execute(counts.where(labels.c.source == source)).one()
    return with_pages, labelled


def load_labels(connection: Connection, source: str) -> Labels:
    """A source's labels in name order, each under the name that its site has moved to.

    Where several names of one site have figures, the best-sampled row stands for it.
    """
    named, site = sites.alias(), sites.alias()
    rows = connection.execute(
        select(site.c.name, labels.c.shares, labels.c.visitors, labels.c.fold)
        .join(named, named.c.id == labels.c.site_id)
        .join(site, site.c.id == func.coalesce(named.c.alias_of, named.c.id))
        .where(labels.c.source == source)
        .order_by(labels.c.visitors.nulls_first(), named.c.id == site.c.id, named.c.name)
    )
    best = sorted({row.name: row for row in rows}.values(), key=lambda row: row.name)
    found = list(dict.fromkeys(group for row in best for group in row.shares))
    groups = tuple(found[at] for columns in attribute_columns(found).values() for at in columns)
    shares = [[row.shares.get(group, np.nan) for group in groups] for row in best]
    return Labels(
        sites=tuple(row.name for row in best),
        groups=groups,
        shares=np.array(shares, float).reshape(len(best), len(groups)),
        visitors=np.array([row.visitors for row in best], float),
        folds=np.array([NO_FOLD if row.fold is None else row.fold for row in best], np.int64),
    )


def _check_same_groups(source: str, stored: Iterable[str], new: Iterable[str]) -> None:
    """Shares over other bands cannot be trained on together."""
    stored, new = list(stored), list(new)
    old_columns = attribute_columns(stored)
    for attribute, columns in attribute_columns(new).items():
        old = [stored[at] for at in old_columns.get(attribute, [])]
        if old and set(old) != {new[at] for at in columns}:
            raise InputError(
                f"label source {source!r}",
                f"it divides {attribute} otherwise ({', '.join(old)}); "
                "import under another --source, or use --replace",
            )
