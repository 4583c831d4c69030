"""What is derived from pages, while other commands change them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import text

from sitecensus.pipeline import intake
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.models.starter import load_starter
from sitecensus.pipeline.predictor import estimate_entries
from sitecensus.pipeline.stages import linking, summarising
from sitecensus.pipeline.stages.scoring import score_shard
from sitecensus.pipeline.store.pages import PageRow, write_pages
from sitecensus.pipeline.store.sites import site_ids
from sitecensus.spiders.launch import queue_sites
from sitecensus.spiders.options import CrawlOptions
from tests.pipeline.stages.test_pooling import ENGINES, KNITTING
from tests.webs import store_pages, wait_for

SITES = ["a.test", "b.test"]


@pytest.fixture
def ids(engine):
    store_pages({site: {"/": KNITTING} for site in SITES})
    with engine.connect() as connection:
        return sorted(site_ids(connection, SITES).values())


def is_someone_waiting(engine):
    """For longer than Postgres takes to look for a deadlock, so that it would blame the other."""
    query = "select count(*) from pg_locks where waitstart < now() - interval '1.2 s'"
    with engine.connect() as connection:
        return connection.scalar(text(query))


def predict(engine, ids):
    return list(estimate_entries(engine, load_starter(), SITES))


def score(engine, ids):
    return score_shard(ids)


@pytest.mark.parametrize(("ask", "is_fresh"), [(predict, False), (score, True)])
def test_asking_about_sites_does_not_undo_their_import(engine, ids, monkeypatch, ask, is_fresh):
    monkeypatch.setattr(intake, "BATCH_PAGES", 1)
    if is_fresh:
        ask(engine, ids)
    asked = []

    def pages():
        yield RawPage("http://b.test/new", ENGINES)
        asked.append(threads.submit(ask, engine, ids))
        wait_for(lambda: asked[0].done() or is_someone_waiting(engine))
        yield RawPage("http://a.test/new", ENGINES)

    with ThreadPoolExecutor() as threads:
        assert intake.import_pages(engine, pages()).stored == 2
    assert asked[0].result()
    assert [one.pages for one in predict(engine, ids)] == [2, 2]


def test_a_slow_count_of_inlinks_does_not_replace_a_later_one(engine, ids, monkeypatch):
    count, later = linking.inlink_counts, []

    def count_slowly(*arguments):
        found = count(*arguments)
        monkeypatch.setattr(linking, "inlink_counts", count)
        store_pages({"fan.test": {"/": f'{ENGINES}<a href="http://a.test/">More</a>'}})
        later.append(threads.submit(linking.link_shard, ids))
        wait_for(lambda: later[0].done() or is_someone_waiting(engine))
        return found

    monkeypatch.setattr(linking, "inlink_counts", count_slowly)
    with ThreadPoolExecutor() as threads:
        linking.link_shard(ids)
    later[0].result()
    with engine.connect() as connection:
        linking.link_stale(connection, ids)
        assert linking.read_inlinks(connection, ids)[ids[0]] == {"http://a.test/": 1}


@pytest.mark.parametrize("counts_past_the_end", [False, True])
def test_a_page_crawled_during_an_import_gets_the_imported_links(
    engine, ids, monkeypatch, counts_past_the_end
):
    monkeypatch.setattr(intake, "BATCH_PAGES", 1)
    crawled = intake.inspect_page(RawPage("http://a.test/new", ENGINES)).content

    def pages():
        yield RawPage("http://fan.test/", f'{ENGINES}<a href="{crawled.url}">More</a>')
        queue_sites(engine, ["a.test"], CrawlOptions(), for_estimate=False)
        with engine.begin() as connection:
            write_pages(connection, [PageRow(ids[0], "a.test", crawled)], ())
        if counts_past_the_end:
            linking._renew(counter, ids[:1])
        else:
            predict(engine, ids)

    with engine.begin() as counter:
        intake.import_pages(engine, pages())
    with engine.connect() as connection:
        linking.link_stale(connection, ids)
        assert linking.read_inlinks(connection, ids)[ids[0]] == {crawled.url: 1}


def test_a_search_loses_no_site_to_scoring_with_another_model(engine, ids, monkeypatch):
    own, scoring = replace(load_starter(), intercept=load_starter().intercept + 0.1), []
    summarise = summarising._summarise

    def summarise_then_pause(*arguments):
        monkeypatch.setattr(summarising, "_summarise", summarise)
        count = summarise(*arguments)
        scoring.append(threads.submit(score_shard, ids))
        wait_for(lambda: scoring[0].done() or is_someone_waiting(engine))
        return count

    monkeypatch.setattr(summarising, "_summarise", summarise_then_pause)
    with ThreadPoolExecutor() as threads:
        assert sorted(summarising.read_summaries(engine, own)["site_id"]) == ids
    assert scoring[0].result()["answered"] == 2
