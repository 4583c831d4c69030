"""Sites by name."""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Connection, Text, delete, exists, func, literal, select, update
from sqlalchemy.dialects.postgresql import ARRAY, insert

from sitecensus.pipeline.addresses import site_of
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.pages import delete_pages
from sitecensus.pipeline.store.tables import links, pages, sites


def site_ids(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """The ids of those names that are stored. Aliases are not followed."""
    query = select(sites.c.name, sites.c.id).where(among(sites.c.name, names))
    return dict(connection.execute(query).all())


def opted_out_of_training(connection: Connection, names: Iterable[str]) -> set[str]:
    """Those whose publishers ask that no model be trained on them."""
    query = select(sites.c.name).where(among(sites.c.name, names), ~sites.c.may_train)
    return set(connection.scalars(query))


def stopped_early(connection: Connection, names: Iterable[str]) -> list[str]:
    """Those that were read only as far as an estimate needs."""
    query = select(sites.c.name).where(among(sites.c.name, names), sites.c.stopped_early)
    return list(connection.scalars(query))


def page_checksums(connection: Connection, names: Iterable[str]) -> dict[str, str]:
    """For each of these sites that has pages, a figure that is the same in any home with them."""
    checksum = func.sum(pages.c.key.op("#")(pages.c.digest)).cast(Text)
    query = select(sites.c.name, checksum).join(pages).where(among(sites.c.name, names))
    return dict(connection.execute(query.group_by(sites.c.name)).all())


def site_names(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    query = select(sites.c.id, sites.c.name).where(among(sites.c.id, ids))
    return dict(connection.execute(query).all())


def revisions(connection: Connection, ids: Iterable[int]) -> dict[int, int]:
    query = select(sites.c.id, sites.c.revision).where(among(sites.c.id, ids))
    return dict(connection.execute(query).all())


def site_shards(connection: Connection, size: int) -> list[list[int]]:
    """Every site's id, in groups."""
    ids = list(connection.scalars(select(sites.c.id).order_by(sites.c.id)))
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def ensure_sites(connection: Connection, names: Collection[str]) -> dict[str, int]:
    """The id of each name, adding those that are new."""
    ids = site_ids(connection, names)
    # Sorted, so that two writers take their locks in the same order.
    if new := sorted(set(names) - ids.keys()):
        rows = select(func.unnest(literal(new, ARRAY(Text))))
        connection.execute(insert(sites).from_select(["name"], rows).on_conflict_do_nothing())
        ids |= site_ids(connection, new)
    return ids


def lock_sites(connection: Connection, site_ids: Collection[int]) -> set[int]:
    """Wait for other writers of these sites. Returns those not forgotten meanwhile.

    It holds none while it waits. An import locks sites in the order of its file, and Postgres
    would end the deadlock by undoing the import.
    """
    query = select(sites.c.id).where(among(sites.c.id, site_ids))
    free = query.with_for_update(key_share=True, skip_locked=True)
    while True:
        with connection.begin_nested() as attempt:
            locked = set(connection.scalars(free))
            skipped = set(site_ids) - locked
            busy = skipped and connection.scalar(query.where(among(sites.c.id, skipped)))
            if not busy:
                return locked
            attempt.rollback()
        with connection.begin_nested() as wait:
            connection.execute(query.filter_by(id=busy).with_for_update(key_share=True))
            wait.rollback()


def hand_over_subdomains(connection: Connection, added: dict[str, int]) -> None:
    """Give newly labelled subdomains the pages that were stored under their parents."""
    parents = {parent for name in added for parent in _parents(name)}
    stored = select(sites.c.id, sites.c.name, pages.c.host).join(pages).distinct()
    for parent_id, parent, host in connection.execute(stored.where(among(sites.c.name, parents))):
        owner = site_of(host, added)
        if owner not in added or not owner.endswith(f".{parent}"):
            continue
        moved = (pages.c.site_id == parent_id) & (pages.c.host == host)
        own = select(pages.c.key).where(pages.c.site_id == added[owner])
        delete_pages(connection, [(parent_id, key) for key in connection.scalars(own)])
        from_moved = links.c.page_key.in_(select(pages.c.key).where(moved))
        connection.execute(
            update(links)
            .where(links.c.site_id == parent_id, from_moved)
            .values(site_id=added[owner])
        )
        connection.execute(update(pages).where(moved).values(site_id=added[owner]))
        refresh_after_change(connection, [parent_id, added[owner]])
        if stopped_early(connection, [parent]):
            # Its pages are a part of a sample, so training must read on here too.
            unvisited = update(sites).where(sites.c.id == added[owner], sites.c.page_budget == 0)
            connection.execute(unvisited.values(stopped_early=True))


def refresh_after_change(connection: Connection, changed: Collection[int]) -> None:
    """Bring sites' revision, status and links in line after pages were moved or deleted."""
    has_pages = exists().where(pages.c.site_id == sites.c.id)
    these = update(sites).where(among(sites.c.id, changed))
    connection.execute(these.values(revision=sites.c.revision + 1))
    is_whole = sites.c.status.not_in([Status.UNFINISHED, Status.PARTIAL])
    connection.execute(these.where(has_pages, is_whole).values(status=Status.OK))
    emptied = these.where(~has_pages, sites.c.status.in_([Status.OK, Status.PARTIAL]))
    connection.execute(emptied.values(status=Status.NOT_CRAWLED, crawled_at=None))
    has_source = exists().where(pages.c.site_id == links.c.site_id, pages.c.key == links.c.page_key)
    connection.execute(delete(links).where(among(links.c.site_id, changed), ~has_source))


def _parents(name: str) -> Iterator[str]:
    while "." in (name := name.partition(".")[2]):
        yield name
