"""Finding the stored pages that a typed site, section or page address stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from sqlalchemy import Connection, func, select

from pipeline.addresses import as_url, host_of, page_key, site_of
from pipeline.inputs.site_lists import named_site
from pipeline.status import Status
from pipeline.store.database import among
from pipeline.store.tables import pages, redirects, sites


@dataclass(frozen=True, slots=True)
class Target:
    entry: str
    status: Status
    site_id: int | None = None
    subdomain: str = ""
    """Set where the entry is one host of a stored site."""
    path: str = ""
    query: str = ""

    @property
    def is_whole_site(self) -> bool:
        return not (self.subdomain or self.path or self.query)

    def covers(self, url: str) -> bool:
        """Whether a page of the site is the one named, or lies below it."""
        if self.subdomain and not f".{host_of(url)}".endswith(f".{self.subdomain}"):
            return False
        path, query = _path_and_query(url)
        if self.query:
            return (path, query) == (self.path, self.query)
        return f"{path}/".startswith(f"{self.path}/")


def find_targets(connection: Connection, entries: Sequence[str]) -> list[Target]:
    """One target an entry. Moved sites and redirected pages are followed."""
    names = [named_site(entry) for entry in entries]
    stored = _stored(connection, {name for name in names if name})
    parents = {name: site_of(name) for name in names if name and name not in stored}
    # A subdomain that was never named may have pages under its domain, but not its failures.
    domains = _stored(connection, set(parents.values()))
    stored |= {
        name: domains[parent]
        for name, parent in parents.items()
        if parent in domains and domains[parent][1] is Status.OK
    }
    targets = []
    for entry, name in zip(entries, names, strict=True):
        if name is None:
            targets.append(Target(entry, Status.INVALID_SITE))
            continue
        site_id, status = stored.get(name, (None, Status.NOT_CRAWLED))
        target = Target(entry, status, site_id, name if name in parents else "")
        targets.append(target if entry == name else _narrowed(connection, target))
    return targets


def _narrowed(connection: Connection, target: Target) -> Target:
    url = as_url(target.entry.strip())
    if not target.site_id or not any(_path_and_query(url)):
        return target
    moved = select(pages.c.url).join(redirects, redirects.c.target_key == pages.c.key)
    moved = moved.where(redirects.c.key == page_key(url), pages.c.site_id == target.site_id)
    path, query = _path_and_query(connection.scalar(moved) or url)
    return replace(target, path=path, query=query)


def _stored(connection: Connection, names: set[str]) -> dict[str, tuple[int, Status]]:
    if not names:
        return {}
    named = sites.alias()
    rows = connection.execute(
        select(named.c.name, sites.c.id, sites.c.status)
        .join(sites, sites.c.id == func.coalesce(named.c.alias_of, named.c.id))
        .where(among(named.c.name, names))
    )
    return {name: (site_id, Status(status)) for name, site_id, status in rows}


def _path_and_query(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return unquote(parts.path).rstrip("/"), unquote(parts.query)
