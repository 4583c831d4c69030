import psutil
import pytest
from sqlalchemy import update

from sitecensus.pipeline.intake import import_pages
from sitecensus.pipeline.store import tables
from sitecensus.service import crawl_queue
from sitecensus.service.crawl_queue import CrawlQueue, CrawlState
from sitecensus.spiders.early_stop import MIN_PAGES
from sitecensus.spiders.options import CrawlOptions
from sitecensus.synthetic.server import serving
from tests.service.conftest import eventually, pages_of, running
from tests.spiders.test_cut_short import OBSTACLES, stopping
from tests.spiders.test_early_stop import BEAUTY, magazine
from tests.spiders.web import serve


@pytest.fixture
def server(web, sites):
    with serving() as server:
        server.pages = {f"new{server.suffix}": web.pages[sites[20]]}
        yield server


def ask(client, *entries):
    return client.post("/predict", json={"sites": entries}).json()["predictions"]


def settled(client, *entries):
    return eventually(
        lambda: ask(client, *entries), lambda rows: all(r["crawl"] != "under_way" for r in rows)
    )


def test_a_new_site_is_crawled_and_then_answered(client, server):
    entries = f"http://new{server.suffix}", f"http://new{server.suffix}/missing/"
    assert client.get("/predict", params={"site": entries[0]}).json()["crawl"] is None
    first = ask(client, *entries)
    assert [(row["status"], row["crawl"]) for row in first] == [("not_crawled", "under_way")] * 2
    site, missing = settled(client, *entries)
    assert (site["status"], site["pages"], site["crawl"]) == ("ok", 6, "done")
    assert missing["status"] == "not_found"


def test_asking_resumes_a_crawl_that_was_left_unfinished(client, server, store, web, sites):
    name = f"left{server.suffix}"
    server.pages[name] = web.pages[sites[21]]
    import_pages(store, pages_of(web, sites[21], under=name)[:1])
    with store.begin() as connection:
        left = {"status": "unfinished", "wanted": True, "queued": True}
        connection.execute(update(tables.sites).filter_by(name=name).values(left))
    row = client.get("/predict", params={"site": name}).json()
    assert (row["status"], row["groups"]) == ("unfinished", {})
    assert [(row["status"], row["crawl"]) for row in ask(client, name)] == [
        ("unfinished", "under_way")
    ]
    assert [(row["status"], row["pages"]) for row in settled(client, name)] == [("ok", 6)]


def test_a_new_site_is_read_only_as_far_as_is_needed_or_allowed(client):
    with serve() as web:
        routes, limit = magazine(beauty=BEAUTY), OBSTACLES["limit"]
        web.sites = {"even": routes, "limited": stopping(routes, limit, 3)}
        even, limited = settled(client, *map(web.name, web.sites))
    assert (even["status"], even["pages"]) == ("ok", MIN_PAGES)
    assert (limited["status"], limited["pages"], limited["retry_may_help"]) == ("partial", 3, True)
    assert limited["groups"] and "cut short" in limited["note"]


def test_the_crawler_stays_off_private_addresses_by_default(store, server):
    with running() as client:
        (row,) = settled(client, f"http://new{server.suffix}")
    assert (row["status"], row["pages"]) == ("private_address", 0)


def test_stopping_the_service_ends_its_crawler(store, server):
    before = set(psutil.Process().children())
    with running(delay=600, allow_private=True) as client:
        ask(client, f"http://new{server.suffix}")
        started = eventually(lambda: set(psutil.Process().children()) - before, bool)
    assert not any(process.is_running() for process in started)


def test_a_full_queue_takes_no_more(store, monkeypatch):
    monkeypatch.setattr(crawl_queue, "MAX_QUEUED", 2)
    # Not started, so nothing is fetched.
    queue = CrawlQueue(store, CrawlOptions())
    assert queue.offer(["a.test", "a.test"]) == {"a.test": CrawlState.UNDER_WAY}
    assert queue.offer(["a.test", "b.test", "c.test"]) == {
        "a.test": CrawlState.UNDER_WAY,
        "b.test": CrawlState.UNDER_WAY,
        "c.test": CrawlState.QUEUE_FULL,
    }
    assert queue.states(["b.test", "c.test"]) == {"b.test": CrawlState.UNDER_WAY}
