"""One crawl of many misbehaving sites, then a look at each."""

import gzip
import socket
import time
from email.utils import formatdate
from itertools import count, pairwise, repeat

import pytest

from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.inlinks import inlink_counts
from sitecensus.spiders.launch import crawl_sites
from tests.pipeline.html import samples
from tests.spiders.web import Reply, in_turn, options, page, redirect, site_row, stored_pages, tree

BUDGET = 20
BOMB = gzip.compress(bytes(64 << 20), compresslevel=1)
HOME = {"/": page("home")}

FAILING = {
    "disallowed": (HOME | {"/robots.txt": "User-agent: *\nDisallow: /"}, Status.ROBOTS),
    "named": (HOME | {"/robots.txt": "\ufeffUser-agent: SiteCensus\nDisallow: /"}, Status.ROBOTS),
    "robots500": (HOME | {"/robots.txt": Reply(status=500)}, Status.ROBOTS_UNREACHABLE),
    "robotsmoved": (
        HOME | {"/robots.txt": redirect("/r"), "/r": "User-agent: *\nDisallow: /"},
        Status.ROBOTS,
    ),
    "away": ({"/": Reply(status=429, headers={"Retry-After": "3600"})}, Status.RATE_LIMITED),
    "broken": ({"/": Reply(status=500)}, Status.SERVER_ERROR),
    "empty": ({}, Status.NOT_FOUND),
    "members": ({"/": Reply("Members only", 403)}, Status.FORBIDDEN),
    "loop": ({"/": redirect("/a"), "/a": redirect("/")}, Status.REDIRECT_LOOP),
    "spiral": ({"*": lambda hit: redirect(hit.path + "x")}, Status.REDIRECT_LOOP),
    "tofile": ({"/": redirect("file:///no/such/file")}, Status.NOT_FOUND),
    "api": ({"/": Reply("{}", headers={"Content-Type": "application/json"})}, Status.NOT_HTML),
    "endless": ({"/": lambda hit: Reply(repeat(b"<p>more" * 9000))}, Status.TOO_LARGE),
    "bomb": ({"/": Reply(BOMB, headers={"Content-Encoding": "gzip"})}, Status.TOO_LARGE),
    "badzip": ({"/": Reply("no", headers={"Content-Encoding": "gzip"})}, Status.CONNECTION_FAILED),
    "hangup": ({"/": Reply(status=0)}, Status.CONNECTION_FAILED),
    "wall": ({"/": Reply(samples.CHALLENGE, 503)}, Status.BOT_WALL),
    "markedwall": ({"/": Reply("", 403, {"cf-mitigated": "challenge"})}, Status.BOT_WALL),
    "parked": ({"/": samples.PARKED + "<a href=/ads>ads</a>", "/ads": page("ads")}, Status.PARKED),
    "consent": ({"/": samples.CONSENT}, Status.CONSENT_WALL),
    "shell": ({"/": samples.SHELL}, Status.NEEDS_JAVASCRIPT),
    "terse": ({"/": "<p>Hello"}, Status.TOO_LITTLE_TEXT),
}


def drip(hit):
    return Reply(time.sleep(0.1) or b"<p>wait" for _ in count())


def calendar(hit):
    month = int(hit.path.rpartition("=")[2])
    return page(f"month {month}", f"/cal?month={month + 1}", f"/cal?month={month - 1}")


def sitemap(kind, *urls):
    return f"<{kind}>" + "".join(f"<url><loc> {url} </loc></url>" for url in urls) + f"</{kind}>"


def working_sites(web):
    sessions = count()
    soon = lambda hit: Reply(status=503, headers={"Retry-After": formatdate(time.time() + 3)})  # noqa: E731
    return {
        "big": tree("big", 200),
        "partly": tree("partly", 4)
        | {"/robots.txt": "User-agent: *\nDisallow: /p\nAllow: /p2\nCrawl-delay: 0.4"},
        "glacial": tree("glacial", 4) | {"/robots.txt": "User-agent: *\nCrawl-delay: 9000"},
        "robots403": HOME | {"/robots.txt": Reply(status=403)},
        "robotsbusy": HOME | {"/robots.txt": in_turn(Reply(status=429), "")},
        "busy": {"/": in_turn(Reply(status=429, headers={"Retry-After": "2"}), page("busy"))},
        "dated": {"/": lambda hit: soon(hit) if len(web.hits["dated"]) < 3 else page("dated")},
        "strained": {"/": in_turn(Reply(status=503), Reply(status=503), page("strained"))},
        "flaky": {"/": in_turn(Reply(status=502), page("flaky"))},
        "dying": {"/": page("dying", *(f"/{n}" for n in range(40))), "*": Reply(status=500)},
        "calendar": {"/": page("events", "/cal?month=600"), "*": calendar},
        "sessions": {"*": lambda hit: page(hit.path, f"/a?PHPSESSID={next(sessions)}")},
        "growing": {"*": lambda hit: page(hit.path, "more/")},
        "copies": {"*": page("same", "/a", "/b?print=1")},
        "deadlinks": {"/": page("dead", *(f"/{n}" for n in range(400)))},
        "nested": {"/": "<div>" * 100_000 + page("deep", "/a"), "/a": page("a")},
        "messy": {
            "/": page("me\0ssy", "http://[", "/" + "x" * 9000, "/n\0l", "/a", "/zip", "/é"),
            "/a": Reply(
                page("a"),
                headers={
                    "ETag": "\xff",
                    "X-Policy": "x" * 20_000,
                    "Content-Type": "text/html; charset=hex",
                },
            ),
            "/zip": Reply(gzip.compress(page("z").encode()), headers={"Content-Encoding": "gzip"}),
            "/%C3%A9": Reply(
                page("чай").encode("cp1251"),
                headers={"Content-Type": "text/html; charset=windows-1251"},
            ),
        },
        "deadend": {"/": page("a", *(f"https://{web.name('deadend')}/{n}" for n in range(9)))},
        "splash": {"/": "<a href=/in>Enter</a>", "/in": page("inside")},
        "refresh": {"/": '<meta http-equiv=refresh content="0;url=/in">', "/in": page("in")},
        "mapped": HOME
        | {
            "/robots.txt": f"Sitemap: {web.url('mapped', '/index.xml')}",
            "/index.xml": sitemap("sitemapindex", web.url("mapped", "/1.xml.gz")),
            "/1.xml.gz": gzip.compress(
                sitemap(
                    "urlset",
                    web.url("outsider"),
                    *(web.url("mapped", f"/s?a=1&amp;n={n}") for n in range(50)),
                ).encode()
            ),
            "*": lambda hit: page(hit.path),
        },
        "older": {"/": redirect(web.url("old"))},
        "old": {"/": redirect(web.url("new"))},
        "profile": {"/": redirect(web.url("network", "/people/x/"))},
        "tosale": {"/": redirect(web.url("parked"))},
        "linker": {
            "/": page("links", web.url("target", "/was"), web.url("old"), "/out"),
            "/out": redirect(web.url("outsider")),
        },
        "target": {"/": page("t", "/was"), "/was": redirect("/is"), "/is": redirect("/is/")}
        | {"/is/": page("moved page")},
    }


@pytest.fixture(scope="module")
def crawl(shared_web, shared_engine):
    web = shared_web
    listed = {label: routes for label, (routes, _) in FAILING.items()} | working_sites(web)
    listed["drip"] = {"/": drip}
    web.sites = listed | {
        "new": tree("new", 3),
        "network": {"*": lambda hit: page(hit.path, "/people/x/photos", "/people/y/")},
    }
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        web.refusing = f"127.0.0.1:{closed.getsockname()[1]}"
        others = ["gone.invalid", web.refusing, f"127.0.0.1:{web.server_port}", "not a site"]
        web.sites["127.0.0"] = HOME
        chosen = options(max_pages=BUDGET, timeout=4, contact="https://lab.test/bot")
        return crawl_sites(shared_engine, [*map(web.name, listed), *others], chosen)


@pytest.fixture
def web(crawl, shared_web):
    return shared_web


@pytest.fixture
def row(web, shared_engine):
    return lambda label: site_row(shared_engine, web.name(label))


@pytest.fixture
def stored(web, shared_engine):
    return lambda label: stored_pages(shared_engine, web.name(label))


def gaps(web, label, path=None):
    times = [hit.at for hit in web.hits[label] if path in (None, hit.path)]
    return [later - earlier for earlier, later in pairwise(times)]


@pytest.mark.parametrize("label", FAILING)
def test_a_failing_site_has_its_reason_and_no_pages(label, row, stored):
    status = FAILING[label][1]
    assert (row(label).status, stored(label)) == (status, {})
    assert (row(label).retry_at is not None) == status.retry_may_help


def test_hosts_that_do_not_answer(web, row, shared_engine):
    assert row("drip").status == Status.TIMEOUT
    assert site_row(shared_engine, "gone.invalid").status == Status.DNS_FAILURE
    assert site_row(shared_engine, web.refusing).status == Status.CONNECTION_FAILED


def test_the_summary_accounts_for_every_entry(crawl, web):
    assert crawl.sites == len(FAILING) + len(working_sites(web)) + 5
    assert crawl.statuses[Status.INVALID_SITE] == 1
    assert not crawl.statuses[Status.NOT_CRAWLED]
    assert crawl.dropped.keys() >= {"calendar", "growing_path", "duplicate", "robots"}
    assert "crawler_error" not in crawl.dropped


@pytest.mark.parametrize(
    ("label", "paths"),
    [
        ("partly", {"/", "/p2"}),
        ("robots403", {"/"}),
        ("robotsbusy", {"/"}),
        ("flaky", {"/"}),
        ("sessions", {"/", "/a"}),
        ("growing", {"/", "/more/", "/more/more/"}),
        ("copies", {"/"}),
        ("nested", {"/", "/a"}),
        ("messy", {"/", "/a", "/zip", "/%C3%A9"}),
        ("deadend", {"/"}),
        ("splash", {"/in"}),
        ("refresh", {"/in"}),
        ("target", {"/", "/is/"}),
        ("profile", {"/people/x/", "/people/x/photos"}),
    ],
)
def test_a_working_site_has_its_pages(label, paths, row, stored):
    assert (row(label).status, stored(label).keys()) == (Status.OK, paths)


def test_an_ip_address_with_a_port_is_a_site(web, shared_engine):
    assert list(stored_pages(shared_engine, f"127.0.0.1:{web.server_port}")) == ["/"]


def test_legacy_charsets_are_decoded(stored):
    assert "чай" in stored("messy")["/%C3%A9"].body


def test_a_section_is_read_breadth_first_up_to_the_budget(web):
    numbers = [int(path.removeprefix("/p")) for path in web.paths("big")[2:]]
    assert [(n > 3) + (n > 12) + (n > 39) for n in numbers] == [0] * 3 + [1] * 9 + [2] * 7


def test_slow_sites_hold_up_no_other(row):
    assert row("big").crawled_at < row("drip").crawled_at


def test_the_user_agent_is_honest(web):
    agents = {hit.headers["User-Agent"] for hits in web.hits.values() for hit in hits}
    assert len(agents) == 1
    assert agents.pop().startswith("sitecensus/")
    assert "https://lab.test/bot" in web.hits["big"][0].headers["User-Agent"]


@pytest.mark.parametrize("label", ["disallowed", "robots500"])
def test_robots_keep_the_crawler_out(label, web):
    assert set(web.paths(label)) == {"/robots.txt"}


@pytest.mark.parametrize("label", ["wall", "markedwall", "away"])
def test_a_refusal_is_taken_at_once(label, web):
    assert web.paths(label) == ["/robots.txt", "/"]
    assert not web.hits[f"www.{label}"]


def test_the_waits_that_a_server_asks_for(web, row):
    assert min(gaps(web, "partly")) >= 0.4
    assert gaps(web, "busy", "/")[0] >= 2
    assert gaps(web, "dated", "/")[0] >= 1.9
    first, second = gaps(web, "strained", "/")
    assert first >= 1 and second >= 2
    assert {row(label).status for label in ("busy", "dated", "strained")} == {Status.OK}
    assert (row("away").retry_at - row("away").crawled_at).total_seconds() > 3500


def test_requests_are_bounded(web, row, stored):
    assert len(stored("calendar")) == 6
    assert len(web.hits["deadlinks"]) < 120
    assert len(web.hits["dying"]) < 25
    assert row("dying").status == Status.PARTIAL and row("dying").retry_at
    assert (row("glacial").status, stored("glacial").keys()) == (Status.PARTIAL, {"/"})


def test_sitemaps_fill_the_budget(web, stored):
    assert len(stored("mapped")) == BUDGET
    assert "/s?a=1&n=0" in stored("mapped")


def test_no_link_leads_the_crawler_to_an_unlisted_site(web):
    assert not web.hits["outsider"]


def test_moved_sites_become_aliases_of_their_new_home(row, stored):
    assert row("old").alias_of == row("older").alias_of == row("new").id
    assert (row("old").status, stored("old"), len(stored("new"))) == (Status.OK, {}, 3)
    assert row("profile").alias_of is None
    assert (row("tosale").status, row("tosale").alias_of) == (Status.PARKED, None)


def test_inlinks_resolve_through_redirects(web, row, shared_engine):
    with shared_engine.connect() as connection:
        counts = inlink_counts(connection, [row("target").id, row("new").id])
    assert counts[row("target").id] == {web.url("target", "/is/"): 1}
    assert counts[row("new").id] == {web.url("new"): 1}
