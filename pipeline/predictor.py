"""Estimates for stored sites, sections and pages, from the champion or the starter model."""

from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

from sqlalchemy import Connection, Engine

from sitecensus.pipeline.addresses import as_url
from sitecensus.pipeline.errors import ModelError
from sitecensus.pipeline.features.profiles import empty_profile
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.lines import STARTER
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.models.model import AudienceModel, Site
from sitecensus.pipeline.models.model_file import read_model
from sitecensus.pipeline.models.starter import load_starter
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.stages.cores import MAX_THREADS, map_ahead
from sitecensus.pipeline.stages.counting import count_stale, read_terms
from sitecensus.pipeline.stages.pooling import pool_stale, stored_profiles, unpooled_shards
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import models
from sitecensus.pipeline.store.database import connect_to_read
from sitecensus.pipeline.store.entries import StoredEntry, find_entries

_STARTER_NOTICE = "Using the starter model: its audiences are those of US adults in 2022."
_PARTIAL_NOTE = "The crawl was cut short, so the figures may change. Asking again carries on."
_BATCH_ENTRIES = 200

T = TypeVar("T")
S = TypeVar("S", bound=Site)
Batch = list[tuple[str, SiteTerms | Status]]


@dataclass(frozen=True)
class NamedModel:
    version: str
    model: AudienceModel
    notice: str | None = None
    """What a person should be told about why this model answers."""
    line: str | None = None

    def note_on(self, estimate: Estimate) -> str | None:
        """What a person should know about one of its estimates."""
        notes = [_PARTIAL_NOTE] if estimate.status is Status.PARTIAL else []
        figures = "are American" if self.version == STARTER else "are for sites in other languages"
        wider = f"The audience figures behind this estimate {figures}, so its intervals are wider."
        return " ".join(notes + [wider] * estimate.is_foreign) or None


def line_model(engine: Engine, line: str | None = None) -> NamedModel:
    """A line's champion. Without a line, what answers by default, with a notice if the starter."""
    with engine.connect() as connection:
        connection.execution_options(isolation_level="REPEATABLE READ")
        champions = models.champions(connection)
        champion = champions.get(line) if line else models.default_champion(connection)
        refusal = models.last_refusal(connection, champion.line if champion else line)
        if champion:
            model = read_model(models.champion_data(connection, champion.line))
            notice = refusal and f"Using model version {champion.version}. {refusal}"
            return NamedModel(str(champion.version), model, notice, champion.line)
    if line:
        others = f"These lines have one: {', '.join([*champions, STARTER])}."
        raise ModelError(f"there is no champion named {line!r}. {refusal or others}")
    if champions:
        advice = f"`--model NAME` picks one of yours: {', '.join(champions)}."
    else:
        advice = refusal or "`sitecensus train` fits one on your own labels."
    return replace(starter_model(), notice=f"{_STARTER_NOTICE} {advice}")


def starter_model() -> NamedModel:
    return NamedModel(STARTER, load_starter(), line=STARTER)


def estimate_entries(
    engine: Engine,
    model: AudienceModel,
    entries: Sequence[str],
    explain: bool = False,
    provisional: Container[str] = (),
) -> Iterator[Estimate]:
    """One estimate for each domain or address, in order, from stored pages alone.

    Each carries its entry, as typed, in `site`. Only the `provisional` entries are answered from
    an unfinished crawl.
    """
    is_pooled = not (explain or model.needs_pages)
    read = _profiles if is_pooled else _pages

    def estimate(batch: Sequence[StoredEntry]) -> list[Estimate]:
        with connect_to_read(engine) as connection:
            found = read(connection, model.pruner, batch)
        return _estimates(model, batch, found, explain)

    found = _up_to_date(engine, model.pruner, entries, provisional, is_pooled)
    for estimates in _in_batches(estimate, found):
        yield from estimates


def stored_pages(
    engine: Engine, pruner: Pruner, entries: Sequence[str], provisional: Container[str] = ()
) -> Iterator[Batch]:
    """Batches of entries, each with its counted pages or the reason why it has none."""

    def read(batch: Sequence[StoredEntry]) -> Batch:
        with connect_to_read(engine) as connection:
            found = _pages(connection, pruner, batch)
        return [(one.entry, pages) for one, pages in zip(batch, found, strict=True)]

    return _in_batches(read, _up_to_date(engine, pruner, entries, provisional, is_pooled=False))


def _up_to_date(
    engine: Engine,
    pruner: Pruner,
    entries: Sequence[str],
    provisional: Container[str],
    is_pooled: bool,
) -> list[StoredEntry]:
    """What the entries stand for, once its counts, and perhaps its profiles, fit its pages."""
    with connect_to_read(engine) as connection:
        found = [
            replace(one, site_id=None)
            if one.status is Status.UNFINISHED and one.entry not in provisional
            else one
            for one in find_entries(connection, entries)
        ]
        whole = _site_ids([one for one in found if is_pooled and not one.is_borrowed])
        unpooled = unpooled_shards(connection, pruner, whole) if whole else []
    if unpooled:
        pool_stale(engine, pruner, list(chain.from_iterable(unpooled)))
    if paged := _site_ids([one for one in found if not is_pooled or one.is_borrowed]):
        count_stale(engine, pruner, paged)
    return found


def _in_batches(
    work: Callable[[Sequence[StoredEntry]], T], found: list[StoredEntry]
) -> Iterator[T]:
    batches = [found[at : at + _BATCH_ENTRIES] for at in range(0, len(found), _BATCH_ENTRIES)]
    if len(batches) == 1:
        yield work(found)
        return
    # Postgres and NumPy work on the next batches while the caller works on this one.
    with ThreadPoolExecutor(MAX_THREADS) as threads:
        yield from map_ahead(threads, work, batches, MAX_THREADS)


def _pages(
    connection: Connection, pruner: Pruner, entries: Sequence[StoredEntry]
) -> list[SiteTerms | Status]:
    stored, found = dict(read_terms(connection, _site_ids(entries), pruner)), []
    for entry in entries:
        site = stored.get(entry.site_id or 0)
        if site and entry.is_borrowed:
            site = site.select([at for at, url in enumerate(site.urls) if entry.covers(url)])
        found.append(_or_reason(entry, site))
    return found


def _profiles(
    connection: Connection, pruner: Pruner, entries: Sequence[StoredEntry]
) -> list[Site | Status]:
    """An entry that stands for only some of a site's pages gets those pages."""
    whole = _site_ids([one for one in entries if not one.is_borrowed])
    stored = stored_profiles(connection, whole, pruner)
    parts = iter(_pages(connection, pruner, [one for one in entries if one.is_borrowed]))
    return [
        next(parts) if one.is_borrowed else _or_reason(one, stored.get(one.site_id or 0))
        for one in entries
    ]


def _estimates(
    model: AudienceModel,
    entries: Sequence[StoredEntry],
    found: Sequence[Site | Status],
    explain: bool,
) -> list[Estimate]:
    whole = list(map(_whole_site, [one.entry for one in entries], found))
    sites = [
        empty_profile(name or "") if isinstance(site, Status) else site
        for name, site in zip(whole, found, strict=True)
    ]
    estimates = []
    for asked, site, one in zip(entries, found, model.predict(sites, explain, whole), strict=True):
        # A site with no pages still has an estimate if the model holds its label.
        status = site if isinstance(site, Status) and not one.shares else one.status
        if one.shares and asked.status is Status.PARTIAL:
            status = Status.PARTIAL
        is_renamed = (asked.entry, status) != (one.site, one.status)
        estimates.append(replace(one, site=asked.entry, status=status) if is_renamed else one)
    return estimates


def _whole_site(entry: str, pages: Site | Status) -> str | None:
    """The name that a label for exactly this entry would have. A section has none."""
    name = named_site(entry)
    if not name or (entry != name and as_url(entry.strip()).rstrip("/").count("/") > 2):
        return None
    # A site that has moved goes by its new name, but a subdomain is not its parent.
    return name if isinstance(pages, Status) or name.endswith(f".{pages.site}") else pages.site


def _site_ids(entries: Sequence[StoredEntry]) -> list[int]:
    return list({entry.site_id for entry in entries if entry.site_id})


def _or_reason(entry: StoredEntry, site: S | None) -> S | Status:
    if site and (entry.status.has_answer or entry.status is Status.UNFINISHED):
        return site
    return Status.TOO_LITTLE_TEXT if entry.status.has_answer else entry.status
