"""Crawlers, imports and deletions that meet at the same sites."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sqlalchemy import text

import sitecensus
from sitecensus.pipeline import intake
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.stages import linking
from sitecensus.pipeline.store import leases
from sitecensus.pipeline.store.database import url_of
from sitecensus.pipeline.store.pages import PageRow
from sitecensus.spiders.launch import crawl_due
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.store_writer import StoreWriter
from tests.pipeline.stages.test_pooling import ENGINES, KNITTING
from tests.webs import store_pages, wait_for

SITES = ["a.test", "b.test"]


@pytest.fixture
def ids(engine):
    store_pages({site: {"/": KNITTING} for site in SITES})
    return list(leases.enqueue(engine, SITES).values())


def is_someone_waiting(engine):
    with engine.connect() as connection:
        return connection.scalar(text("select count(*) from pg_locks where not granted"))


def crawler(engine, ids):
    writer = StoreWriter(url_of(engine), CrawlOptions())
    assert list(asyncio.run(writer.claim(ids))) == ids
    return writer


def write(engine, ids):
    writer = crawler(engine, ids)
    return lambda: asyncio.run(writer.write(ids))


def refresh(engine, ids):
    with engine.begin() as connection:
        connection.execute(text("update sites set queued = false"))
    return lambda: crawl_due(engine, CrawlOptions())


def queue_new(engine, ids):
    return lambda: leases.enqueue(engine, [*SITES, "c.test", "d.test"])


def label_new(engine, ids):
    table = pd.DataFrame({"site": ["c.test", "d.test"], "gender:female": [0.6, 0.4]})
    return lambda: sitecensus.import_labels(table)


def forget(engine, ids):
    return lambda: sitecensus.forget(*SITES)


def clear(engine, ids):
    return lambda: sitecensus.clear(pages_days=0)


@pytest.mark.parametrize("other", [write, refresh, queue_new, label_new, forget, clear])
def test_an_import_and_another_writer_of_its_sites_both_succeed(engine, ids, monkeypatch, other):
    monkeypatch.setattr(intake, "BATCH_PAGES", 1)
    monkeypatch.setattr("sitecensus.spiders.launch._crawl", lambda *_: None)
    monkeypatch.setattr("sitecensus.spiders.launch._summary", lambda *_: None)
    work, running = other(engine, ids), []

    def pages():
        yield from (RawPage(f"http://{site}.test/new", ENGINES) for site in "bd")
        running.append(threads.submit(work))
        wait_for(lambda: running[0].done() or is_someone_waiting(engine))
        # Until Postgres has looked for a deadlock once, so that it would now blame the import.
        time.sleep(1.1)
        yield from (RawPage(f"http://{site}.test/", ENGINES) for site in "ac")

    with ThreadPoolExecutor() as threads:
        assert intake.import_pages(engine, pages()).stored == 4
    running[0].result()


def test_a_link_that_is_written_while_its_target_is_stored_and_counted_is_not_missed(
    engine, ids, monkeypatch
):
    writer, release, counting = crawler(engine, ids[1:]), leases.release, []
    fan = RawPage("http://b.test/fan", f'{ENGINES}<a href="http://a.test/new">More</a>')
    writer.findings.pages.append(PageRow(ids[1], "b.test", intake.inspect_page(fan).content))

    def just_before_the_commit(*arguments):
        store_pages({"a.test": {"/new": ENGINES}})
        counting.append(threads.submit(linking.link_shard, ids[:1]))
        wait_for(lambda: counting[0].done() or is_someone_waiting(engine))
        release(*arguments)

    monkeypatch.setattr(leases, "release", just_before_the_commit)
    with ThreadPoolExecutor() as threads:
        asyncio.run(writer.write(ids[1:]))
    counting[0].result()
    with engine.connect() as connection:
        linking.link_stale(connection, ids)
        assert linking.read_inlinks(connection, ids)[ids[0]] == {"http://a.test/new": 1}
