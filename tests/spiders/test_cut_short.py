"""First crawls that a site stops midway."""

import sitecensus
from sitecensus.pipeline.status import Status
from sitecensus.spiders.launch import crawl_due, crawl_sites
from tests.pipeline.html import samples
from tests.spiders.web import Reply, age, options, page, redirect, stored_pages, tree

SIZE = 9
OPTIONS = {"delay": 0, "allow_private": True}
OBSTACLES = {
    "limit": Reply(status=429, headers={"Retry-After": "61"}),
    "errors": Reply(status=500),
    "hangup": Reply(status=0),
    "challenge": Reply(samples.CHALLENGE, 403),
    "ban": Reply(status=403),
    "vanished": Reply(status=404),
    "consent": samples.CONSENT,
    "signin": redirect("/login?next=%2F", 302),
    "unknown": page("a notice that nothing recognises"),
}


def stopping(routes, obstacle, pages):
    """A site that gives so many pages, and then the obstacle at every address."""
    left = iter(range(pages))
    served = {"*": lambda hit: obstacle if next(left, None) is None else routes[hit.path]}
    return served | {"/login?next=%2F": page("signing in")}


def test_an_answer_from_a_crawl_cut_short_is_partial_until_asking_again_ends_it(engine, web):
    web.sites = {label: stopping(tree(label, SIZE), it, 3) for label, it in OBSTACLES.items()}
    names = [web.name(label) for label in web.sites]
    found = sitecensus.predict(names, **OPTIONS)
    assert found.status.tolist() == ["partial"] * len(names)
    assert found.retry_may_help.all() and found["gender:female"].notna().all()
    assert found.note.str.contains("cut short").all()
    plan = sitecensus.plan(names, offline=True)
    assert set(plan.placements.status) == {"partial"}
    assert any("9 sites could be read only in part" in note for note in plan.notes)
    best = sitecensus.similar(target="women", top=1)
    assert f"read only in part: {best.site[0]}." in best.attrs["notes"][-1]

    web.sites = {label: tree(label, SIZE) for label in OBSTACLES}
    age(engine, days=0.01)
    found = sitecensus.predict(names, **OPTIONS)
    assert set(zip(found.status, found.pages, found.note, strict=True)) == {("ok", SIZE, "")}


def test_each_refresh_carries_on_with_a_site_that_always_limits_us(engine, web):
    name, seen = web.name("slow"), []
    for _ in range(3):
        web.sites["slow"] = stopping(tree("slow", SIZE), OBSTACLES["limit"], 3)
        summary = crawl_due(engine, options()) if seen else crawl_sites(engine, [name], options())
        seen.append((*summary.statuses, summary.pages))
        age(engine, days=1)
    assert seen == [(Status.PARTIAL, 3), (Status.PARTIAL, 6), (Status.OK, 9)]


def test_an_outage_takes_nothing_from_a_partial_site(engine, web):
    name = web.name("slow")
    web.sites["slow"] = stopping(tree("slow", SIZE), OBSTACLES["limit"], 4)
    crawl_sites(engine, [name], options())
    before = stored_pages(engine, name)
    age(engine, days=31)
    web.sites["slow"] = {"*": page("our move")}
    assert crawl_sites(engine, [name], options()).statuses == {Status.PARTIAL: 1}
    assert stored_pages(engine, name) == before


def test_a_members_area_a_broken_page_or_a_filled_budget_cuts_nothing_short(engine, web):
    locked = [f"/members/{number}" for number in range(10)]
    web.sites = {
        "members": {"/": page("club", "/a", *locked), "/a": page("a"), "*": Reply(status=403)},
        "broken": tree("broken", 6) | {"/p5": Reply(status=500)},
        "filled": tree("filled", 20, fan=19) | {f"/p{n}": Reply(status=500) for n in range(1, 7)},
    }
    names = [web.name(label) for label in web.sites]
    assert crawl_sites(engine, names, options(max_pages=6)).statuses == {Status.OK: 3}


def test_sections_that_are_cut_short_do_not_keep_the_others_from_being_read(engine, web):
    folders = [f"/s{number}/" for number in range(10)]
    routes = {folder: page(f"section {folder}", f"{folder}broken") for folder in folders}
    web.sites["site"] = routes | {"*": Reply(status=500)}
    summary = crawl_sites(engine, [web.url("site", folder) for folder in folders], options())
    assert (summary.statuses, summary.pages) == ({Status.PARTIAL: 10}, 10)


def test_a_redirect_to_a_dead_host_cuts_nothing_short(engine, web):
    shop = redirect(web.url("www.site", "/store"), 302)
    web.sites = {
        "site": {"/": page("home", "/p"), "/p": page("p", "/shop"), "/shop": shop},
        "www.site": {"/robots.txt": Reply(status=500)},
    }
    assert crawl_sites(engine, [web.name("site")], options()).statuses == {Status.OK: 1}


def test_a_retry_after_holds_although_another_host_fills_the_budget(engine, web):
    limited = web.url("www.site", "/limited/1")
    web.sites = {
        "site": tree("site", SIZE) | {"/": page("home", limited, "/p1", "/p2")},
        "www.site": {"*": Reply(status=429, headers={"Retry-After": "3600"})},
    }
    assert crawl_sites(engine, [web.name("site")], options(max_pages=4)).statuses == {Status.OK: 1}
    assert web.paths("www.site") == ["/robots.txt", "/limited/1"]
    web.hits.clear()
    crawl_sites(engine, [web.name("site")], options())
    assert not web.hits
