"""What a second crawl of the same sites does."""

import time
from datetime import timedelta
from itertools import pairwise

from sqlalchemy import func, select

from sitecensus.pipeline.addresses import page_key
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.intake import import_pages
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.leases import enqueue
from sitecensus.pipeline.store.tables import pages, redirects
from sitecensus.spiders.launch import crawl_due, crawl_sites
from tests.spiders.web import (
    Reply,
    age,
    in_turn,
    options,
    page,
    redirect,
    site_row,
    stored_pages,
    tree,
)

MODIFIED = "Mon, 05 Jan 2026 10:00:00 GMT"


def validated(body, validator, condition, value):
    def reply(hit):
        is_same = hit.headers.get(condition) == value
        return Reply(status=304) if is_same else Reply(body, headers={validator: value})

    return reply


def test_the_nightly_refresh(engine, web):
    web.sites = {
        "same": {
            "/": validated(page("same", "/a", "/b"), "ETag", "If-None-Match", '"v1"'),
            "/a": validated(page("a"), "Last-Modified", "If-Modified-Since", MODIFIED),
            "/b": page("b"),
        },
        "edited": tree("edited", 3),
        "news": tree("news", 4),
        "down": tree("down", 3),
        "wiped": tree("wiped", 3),
        "recovers": {"/": Reply(status=500)},
        "imported": tree("imported", 3),
        "queued": tree("queued", 2),
    }
    import_pages(engine, [RawPage(web.url("imported"), page("saved"))])
    labels = ["same", "edited", "news", "down", "wiped", "recovers"]
    chosen = options(max_pages=4)
    crawl_sites(engine, [web.name(label) for label in labels], chosen)
    revisions = {label: site_row(engine, web.name(label)).revision for label in labels}
    assert crawl_due(engine, chosen).sites == 0

    age(engine, days=31)
    web.hits.clear()
    web.sites["edited"] |= {"/p1": page("rewritten"), "/p2": Reply(status=410)}
    web.sites["news"] |= {"/": page("today", "/n1", "/n2", "/p1"), "*": lambda hit: page(hit.path)}
    web.sites |= {"down": {"*": Reply(status=500)}, "wiped": {}, "recovers": tree("recovers", 1)}
    enqueue(engine, [web.name("queued")])
    assert crawl_due(engine, chosen).statuses == {Status.OK: 7}

    def now(label):
        is_changed = site_row(engine, web.name(label)).revision != revisions[label]
        return set(stored_pages(engine, web.name(label))), is_changed

    assert now("same") == ({"/", "/a", "/b"}, False)
    asked = {hit.path: hit.headers for hit in web.hits["same"]}
    assert (asked["/"]["If-None-Match"], asked["/a"]["If-Modified-Since"]) == ('"v1"', MODIFIED)
    assert now("edited") == ({"/", "/p1"}, True)
    assert now("news") == ({"/", "/n1", "/n2", "/p1"}, True)
    assert now("down") == now("wiped") == ({"/", "/p1", "/p2"}, False)
    assert "server_error" in site_row(engine, web.name("down")).detail
    assert not web.hits["imported"]
    assert crawl_due(engine, chosen).sites == 0
    age(engine, days=1)
    assert crawl_due(engine, chosen).sites == 1


def test_which_listed_sites_are_visited_again(engine, web):
    web.sites = {
        "fresh": tree("fresh", 2),
        "larger": tree("larger", 9),
        "passing": {"/": Reply(status=500)},
        "lasting": {"/": Reply(status=403)},
        "away": {"/": Reply(status=429, headers={"Retry-After": "3600"})},
    }
    entries = [web.name(label) for label in web.sites]

    def visited(**changes):
        web.hits.clear()
        crawl_sites(engine, entries, options(**changes))
        return web.sites.keys() & web.hits.keys()

    assert visited(max_pages=3, allow_private=False) == set()
    assert visited(max_pages=3) == web.sites.keys()
    assert visited(max_pages=5) == {"larger", "passing"}
    assert web.paths("larger") == ["/robots.txt", "/p2", "/p6"]
    assert visited(max_pages=2, retry_failed=True) == {"passing", "lasting"}
    assert len(stored_pages(engine, web.name("larger"))) == 5


def test_sites_that_keep_moving_come_to_rest(engine, web):
    web.sites = {
        "ping": {"/": in_turn(redirect(web.url("pong")), page("ping"))},
        "pong": {"/": in_turn(page("pong"), redirect(web.url("ping")))},
    }
    assert crawl_sites(engine, [web.name("ping")], options()).statuses == {Status.OK: 1}
    ping, pong = (site_row(engine, web.name(label)) for label in web.sites)
    assert (ping.alias_of, pong.alias_of) == (pong.id, None)


def test_the_delay_is_kept_for_each_host_apart(engine, web):
    web.sites = {label: tree(label, 3) for label in ("one", "two")}
    crawl_sites(engine, [web.name(label) for label in web.sites], options(delay=0.3, max_pages=3))
    one, two = ([hit.at for hit in web.hits[label]] for label in web.sites)
    assert min(b - a for times in (one, two) for a, b in pairwise(times)) >= 0.3
    assert two[0] < one[-1] and one[0] < two[-1]


def test_the_delay_follows_a_slow_answer_that_is_no_page(engine, web):
    file = Reply("a file", headers={"Content-Type": "application/pdf"})
    web.sites["site"] = {"/": page("home", "/a", "/b"), "*": lambda hit: time.sleep(0.3) or file}
    crawl_sites(engine, [web.name("site")], options(delay=0.3))
    first, second = (hit.at for hit in web.hits["site"] if hit.path in ("/a", "/b"))
    assert second - first >= 0.6


def test_a_refresh_deletes_only_pages_that_are_gone_or_have_moved(engine, web):
    staying = {
        "challenged": redirect("/check", 302),
        "asked": redirect("/consent", 302),
        "returned": redirect("/gate?next=%2Fp1", 302),
        "signin": redirect(web.url("login.other", "/start"), 302),
        "diverted": redirect("/new", 302),
        "broken": redirect("/nowhere", 302),
        **{f"code{code}": Reply(status=code) for code in (400, 405, 406)},
    }
    leaving = {
        "missing": Reply(status=404),
        "merged": redirect("/new"),
        "sold": redirect(web.url("other", "/story")),
    }
    replies = staying | leaving
    web.sites = {label: tree(label, 4) for label in replies}
    entries = [web.name(label) for label in replies]
    crawl_sites(engine, entries, options())
    ends = {"/check": "<title>Just a moment...</title>"}
    ends |= {path: page(path) for path in ("/consent", "/gate?next=%2Fp1", "/new")}
    for label, reply in replies.items():
        web.sites[label] |= ends | {"/p1": reply, "/p2": reply}
    age(engine, days=31)
    crawl_sites(engine, entries, options())
    with engine.connect() as connection:
        redirected = set(connection.scalars(select(redirects.c.key)))
    for label in replies:
        left = stored_pages(engine, web.name(label)).keys() & {"/p1", "/p2"}
        assert len(left) == (2 if label in staying else 0), label
        assert (page_key(web.url(label, "/p2")) in redirected) == (label in ("merged", "sold"))


def test_a_new_path_waits_for_retry_after(engine, web):
    web.sites = {"away": {"/": Reply(status=429, headers={"Retry-After": "3600"}), "/a": page("a")}}
    crawl_sites(engine, [web.name("away")], options())
    web.hits.clear()
    crawl_sites(engine, [web.url("away", "/a")], options())
    assert not web.hits
    age(engine, days=1)
    crawl_due(engine, options())
    assert "/a" in stored_pages(engine, web.name("away") + "/a")


def test_a_page_that_comes_again_is_renewed(engine, web):
    web.sites = {"saved": {"/": page("saved")}}
    saved = [RawPage(web.url("saved"), page("saved"))]

    def stored():
        is_recent = pages.c.fetched_at > func.now() - timedelta(1)
        with engine.connect() as connection:
            return connection.execute(select(is_recent, pages.c.imported)).one()

    import_pages(engine, saved)
    age(engine, days=31)
    import_pages(engine, saved)
    assert stored() == (True, True)
    crawl_sites(engine, [web.name("saved")], options())
    assert stored() == (True, False)
