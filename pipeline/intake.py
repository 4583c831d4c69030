"""The one way in for pages, crawled or imported."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, Engine, select, update

from sitecensus.pipeline.addresses import hash64, host_of, is_front_page, page_key, site_of
from sitecensus.pipeline.html.links import PageLinks, links_of
from sitecensus.pipeline.html.notices import judge
from sitecensus.pipeline.html.records import RawPage, Redirect
from sitecensus.pipeline.html.scan import PageScan, scan_page
from sitecensus.pipeline.progress import progress
from sitecensus.pipeline.stages.cores import map_ahead, worker_count, worker_pool
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import pages as store
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.inlinks import outdate_crawled_meanwhile
from sitecensus.pipeline.store.pages import PageContent, PageId, PageRow
from sitecensus.pipeline.store.sites import ensure_sites
from sitecensus.pipeline.store.tables import sites
from sitecensus.pipeline.store.turns import begin_bulk_change
from sitecensus.pipeline.store.visits import make_alias

BATCH_PAGES = 2000
BATCH_CHARACTERS = 16_000_000
# Starting worker processes costs about as much as inspecting this many batches.
BATCHES_BEFORE_WORKERS = 3
# One process reads and writes, and cannot feed more than this.
MAX_WORKERS = 4
# Training follows at once, before Postgres would notice by itself how the tables have grown.
PAGES_WORTH_ANALYSING = 10_000


class Inspection(NamedTuple):
    """All that one pass tells about a page."""

    status: Status
    content: PageContent
    links: PageLinks
    scan: PageScan


@dataclass
class ImportSummary:
    """What became of the pages that were read."""

    stored: int = 0
    """New or changed."""
    unchanged: int = 0
    redirects: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    statuses: Counter[Status] = field(default_factory=Counter)
    """Of the sites that the pages belong to."""

    @property
    def pages(self) -> int:
        return self.stored + self.unchanged

    @property
    def sites(self) -> int:
        return self.statuses.total()


def inspect_page(page: RawPage) -> Inspection:
    """Raises ValueError if the page's URL is not a web address."""
    url = _storable(page.url).partition("#")[0]
    host = host_of(url)
    scan = scan_page(page)
    links = links_of(scan, url)
    outlinks = links.leaving(host)
    # Of the words alone, since markup differs between two copies by nonces and session ids.
    words = f"{scan.title}\n{scan.description}\n{scan.text}{scan.embedded}"
    digest = hash64(words.encode(errors="replace"))
    content = PageContent(
        url=url,
        host=host,
        key=page_key(url),
        body=store.compress(page.body),
        title=None if page.title is None else _storable(page.title),
        digest=digest,
        version=hash64(repr([digest, *(link.key for link in outlinks)]).encode()),
        outlinks=outlinks,
    )
    return Inspection(judge(page, scan), content, links, scan)


def import_pages(engine: Engine, items: Iterable[RawPage | Redirect]) -> ImportSummary:
    """Store saved pages: all of them or, on any error, none. The first copy of a page counts."""
    with engine.begin() as connection, progress("Importing pages") as advance:
        begin_bulk_change(connection)
        store.use_indexes(connection)
        importer = _Importer(connection)
        read = 0
        for batch in _inspect_all(_batches(items)):
            importer.add(batch)
            read += len(batch)
            advance(len(batch), f"{read:,} read")
        return importer.finish()


class _Judged(NamedTuple):
    status: Status
    content: PageContent


_Finding = _Judged | Redirect | None
"""None stands for a page whose URL is not a web address."""


class _Importer:
    """Decides, a batch at a time, which pages to store and under which site."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._named = store.named_subdomains(connection)
        self._summary = ImportSummary()
        self._site_ids: dict[str, int] = {}
        self._verdicts: dict[str, Status] = {}
        self._kept: set[int] = set()
        self._redirects: dict[int, int] = {}
        self._moves: dict[str, str] = {}

    def add(self, batch: list[_Finding]) -> None:
        usable = []
        for finding in batch:
            if finding is None:
                self._summary.dropped["invalid_url"] += 1
            elif isinstance(finding, _Judged):
                site = site_of(finding.content.host, self._named)
                self._verdicts.setdefault(site, finding.status)
                if finding.status is Status.OK:
                    usable.append((site, finding.content))
                else:
                    self._summary.dropped[finding.status.value] += 1
            else:
                self._add_redirect(finding)
        if new := {site for site, _ in usable if site not in self._site_ids}:
            self._site_ids |= ensure_sites(self._connection, new)
        rows = self._distinct(
            [PageRow(self._site_ids[site], site, page, imported=True) for site, page in usable]
        )
        stored = len(store.write_pages(self._connection, rows, self._named))
        self._summary.stored += stored
        self._summary.unchanged += len(rows) - stored

    def finish(self) -> ImportSummary:
        moves = {key: target for key, target in self._redirects.items() if key not in self._kept}
        store.write_redirects(self._connection, moves)
        ids = ensure_sites(self._connection, self._verdicts)
        # A site that is ok has pages from before, which a notice does not displace.
        verdicts = self._verdicts | dict.fromkeys(self._site_ids, Status.OK)
        for verdict in set(verdicts.values()):
            chosen = [ids[site] for site, status in verdicts.items() if status is verdict]
            kept = [Status.OK] if verdict is Status.OK else [Status.OK, Status.PARTIAL]
            unread = update(sites).where(among(sites.c.id, chosen), sites.c.status.not_in(kept))
            self._connection.execute(unread.values(status=verdict, detail=None))
        self._merge_moved_sites()
        if self._summary.stored >= PAGES_WORTH_ANALYSING:
            self._connection.exec_driver_sql("analyze sites, pages, links")
        outdate_crawled_meanwhile(self._connection)
        query = select(sites.c.status).where(among(sites.c.id, ids.values()))
        statuses = self._connection.scalars(query)
        self._summary.statuses.update(map(Status, statuses))
        return self._summary

    def _add_redirect(self, redirect: Redirect) -> None:
        self._redirects[page_key(redirect.url)] = page_key(redirect.target)
        self._summary.redirects += 1
        old, new = (site_of(host_of(url), self._named) for url in (redirect.url, redirect.target))
        is_root = page_key(redirect.url) == page_key(f"http://{old}")
        if old != new and is_root and redirect.is_permanent and is_front_page(redirect.target):
            self._moves[old] = new

    def _merge_moved_sites(self) -> None:
        """A site that was saved only as a redirect to one with pages is an alias of it."""
        moves = {
            old: self._site_ids[new]
            for old, new in self._moves.items()
            if new in self._site_ids and old not in self._site_ids
        }
        for old, old_id in ensure_sites(self._connection, moves).items():
            make_alias(self._connection, old_id, moves[old])

    def _distinct(self, rows: list[PageRow]) -> list[PageRow]:
        """Leave out a page whose address or text is there already."""
        twins: dict[PageId, int] = store.stored_twins(self._connection, rows)
        stored = store.stored_versions(self._connection, rows) if twins else {}
        distinct = []
        for row in rows:
            key, text = row.content.key, (row.site_id, row.content.digest)
            twin = twins.get(text, key)
            # A stored page whose text has changed may take that text from an older one.
            is_copy = twin != key and (twin in self._kept or row.id not in stored)
            if key in self._kept or is_copy:
                self._summary.dropped["duplicate"] += 1
                self._redirects[key] = twin
            else:
                self._kept.add(key)
                twins[text] = key
                distinct.append(row)
        return distinct


def _batches(items: Iterable[RawPage | Redirect]) -> Iterator[list[RawPage | Redirect]]:
    batch: list[RawPage | Redirect] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.body) if isinstance(item, RawPage) else 0
        if len(batch) == BATCH_PAGES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _inspect_all(batches: Iterator[list[RawPage | Redirect]]) -> Iterator[list[_Finding]]:
    """In order, and on the other cores too once the input proves large."""
    for count, batch in enumerate(batches, 1):
        yield _inspect_batch(batch)
        if count == BATCHES_BEFORE_WORKERS and worker_count() > 1:
            break
    else:
        return
    ahead = 2 * min(worker_count(), MAX_WORKERS)
    yield from map_ahead(worker_pool(), _inspect_batch, batches, ahead)


def _inspect_batch(batch: list[RawPage | Redirect]) -> list[_Finding]:
    return [_inspect_item(item) for item in batch]


def _inspect_item(item: RawPage | Redirect) -> _Finding:
    try:
        host_of(item.url)
        if isinstance(item, Redirect):
            host_of(item.target)
            return item
    except ValueError:
        return None
    status, content, links, _ = inspect_page(item)
    if links.refresh and links.refresh.key != content.key and status is not Status.BOT_WALL:
        return Redirect(content.url, links.refresh.url)
    return _Judged(status, content)


def _storable(text: str) -> str:
    """Postgres refuses NUL, and UTF-8 a lone surrogate."""
    return text.replace("\0", "").encode(errors="replace").decode()
