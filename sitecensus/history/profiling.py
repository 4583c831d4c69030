"""One person's profile. The history stays in this process: no Prefect, no MLflow, no stored row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitecensus.history.files import File, read_own
from sitecensus.history.guessing import guess, site_model
from sitecensus.history.home import read_home
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.history.cleaning import Dropped, clean
from sitecensus.pipeline.history.country import Country, country_of, public_ip
from sitecensus.pipeline.history.fetchable import plan_fetch
from sitecensus.pipeline.history.interests import (
    Interest,
    file_by_ontology,
    rank_interests,
    reportable,
)
from sitecensus.pipeline.history.page_texts import main_texts, with_site_texts, with_texts
from sitecensus.pipeline.history.person_model import Guess
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.screening import screen
from sitecensus.pipeline.history.selection import Selection
from sitecensus.pipeline.history.signed_in import is_signed_in
from sitecensus.pipeline.history.timeline import Rhythm, period_of, rhythm_of
from sitecensus.pipeline.options import with_options
from sitecensus.pipeline.outputs import atomic_file
from sitecensus.reports.history import history_report
from sitecensus.spiders.arguments import CrawlArguments

if TYPE_CHECKING:
    from sitecensus.api.models import ModelChoice


@dataclass(frozen=True)
class Coverage:
    """What was read, and what became of it. A report to share gives only part of this."""

    sources: list[str]
    addresses: int
    placed: int
    dropped: Mapping[Dropped, int]
    """With `placed`, these add up to `addresses`."""
    pages: int
    sites: int
    visits: int
    searches: int
    """These four count only what is neither a signed-in tool nor sensitive."""
    stored_pages: int
    fetched_pages: int | None
    """None unless fetching was asked for."""
    period: tuple[datetime, datetime] | None
    """The earliest and the latest visit to a page that counts."""


@dataclass(frozen=True)
class Profile:
    interests: list[Interest]
    """Strongest first, and never a sensitive one."""
    ontology: str | None
    """None where pages were placed by meaning."""
    rhythm: Rhythm | None
    shows_pages: bool
    guess: Guess
    basis: str
    """Which model made the guess."""
    country: Country | None
    had_ip: bool
    looked_up_ip: bool
    coverage: Coverage


@with_options(CrawlArguments)
def profile(
    file: File | None = None,
    *,
    browser: str | None = None,
    report: File | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    drop: Iterable[str] = (),
    show_pages: bool = False,
    ontology: str | None = None,
    method: str | None = None,
    model: "ModelChoice" = None,
    fetch: bool = False,
    ip: str | None = None,
    ip_service: str | None = None,
    geoip: File | None = None,
    **crawl: Any,
) -> Profile:
    """Interests, gender, age and country from `file`, or else from the current user's browsers.

    Nothing leaves the machine unless `fetch` is set, which downloads visited pages into memory, or
    `ip_service`, a URL to ask for the public IP address. `geoip` is a `.mmdb` file to look it up
    in. `report` is an HTML file to write, readable by its owner alone. Only `show_pages` puts
    titles and addresses in it. `since` and `until` are years, months or days, and `drop` names
    sites to leave out. `model` is a site model to guess from, in place of a person model.
    """
    if geoip and not (ip or ip_service):
        raise InputError(Path(geoip), "needs an IP address to look up")
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(Path(report), "a report's name must end in .html")
    selection = Selection.of(since, until, [drop] if isinstance(drop, str) else drop)
    named = site_model(model, method)
    history = read_own(file, browser, report)
    entries, dropped = selection.apply(history.entries)
    address = ip or (public_ip(ip_service) if ip_service else None)
    country = country_of(address, Path(geoip) if geoip else None) if address else None

    cleaned = clean(entries)
    uncut = clean(history.entries if entries != history.entries else ())
    whole = uncut.pages + uncut.searches
    stored = read_home([filterfalse(is_signed_in, cleaned.pages)], method, ontology)
    pages = with_texts(cleaned.pages, stored.texts.by_url)
    fetched = _fetch(pages + cleaned.searches, whole, crawl) if fetch else {}
    pages = with_texts(pages, fetched)
    placed = place(with_site_texts(pages, stored.texts) + cleaned.searches, whole)
    filed = reportable(
        file_by_ontology(placed.nameable, stored.ontology) if stored.ontology else placed.filed
    )
    counted = [page for page in placed.pages if not page.is_search]
    (estimate,), basis = guess([counted], stored, named, placed)

    dropped += cleaned.dropped
    screened = placed.pages + placed.unclear
    dropped[Dropped.PRIVATE] = len(cleaned.pages) + len(cleaned.searches) - len(screened)
    dropped[Dropped.NO_SUBJECT] = len(screened) - len(filed)
    read = [page for page in screened if not page.is_search]
    coverage = Coverage(
        sources=history.sources,
        addresses=len(history.entries),
        placed=len(filed),
        dropped=dict((+dropped).most_common()),
        pages=len(read),
        sites=len({page.site for page in read}),
        visits=sum(page.visits for page in read),
        searches=len(screened) - len(read),
        stored_pages=len(stored.texts.by_url),
        fetched_pages=len(fetched) if fetch else None,
        period=period_of(placed.pages),
    )
    result = Profile(
        interests=rank_interests(filed, placed.site_names, show_pages),
        ontology=ontology,
        rhythm=rhythm_of(placed.pages),
        shows_pages=show_pages,
        guess=estimate,
        basis=basis.description,
        country=country,
        had_ip=bool(address),
        looked_up_ip=bool(address and not ip),
        coverage=coverage,
    )
    if report:
        with atomic_file(Path(report), private=True) as draft:
            draft.write_text(history_report(result), encoding="utf-8", errors="replace")
    return result


def _fetch(
    pages: Sequence[Page], whole: Sequence[Page], crawl: Mapping[str, Any]
) -> dict[str, str]:
    from sitecensus.spiders.fetch import fetch_pages
    from sitecensus.spiders.options import CrawlOptions

    options = CrawlOptions(**crawl)
    allowed = [one.page for one in screen(pages, whole) if not one.page.is_search]
    plan = plan_fetch(allowed, options.max_pages)
    texts = main_texts(fetch_pages(plan, options))
    return {url: text for address, text in texts.items() for url in plan[address]}
