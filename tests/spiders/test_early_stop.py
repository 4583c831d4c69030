"""Crawls for an estimate, and what reads them on."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen
from threading import Event

import pandas as pd
import pytest

import sitecensus
from sitecensus.flows import crawling
from sitecensus.pipeline.store.leases import enqueue
from sitecensus.spiders.early_stop import MIN_PAGES
from sitecensus.spiders.launch import crawl_due, crawl_sites
from tests.spiders.web import TDM_FILE, Reply, age, options, redirect, site_row, stored_pages
from tests.webs import COMMAND, store_pages

OPTIONS = {"delay": 0, "allow_private": True}
SIZE = 41
BEAUTY = "Lipstick, mascara and makeup tips for a wedding, with skincare and hair styles. "
ENGINES = "Rebuild the diesel engine of a truck: pistons, torque wrench, gearbox and exhaust. "


def magazine(**sections):
    """The front page lists every story, one section after the other."""
    paths = {
        f"/{name}/{number}": f"<title>{name} {number}</title><p>{text * 8}"
        for name, text in sections.items()
        for number in range((SIZE - 1) // len(sections))
    }
    links = "".join(f'<a href="{path}"></a>' for path in paths)
    return paths | {"/": f"<title>Home</title><p>{next(iter(sections.values())) * 8}{links}"}


def sizes(engine, web):
    return {label: len(stored_pages(engine, web.name(label))) for label in web.sites}


def test_an_estimate_stops_only_where_the_pages_agree_and_a_crawl_reads_on(engine, web):
    web.sites = {"even": magazine(beauty=BEAUTY), "mixed": magazine(beauty=BEAUTY, cars=ENGINES)}
    names = [web.name(label) for label in web.sites]
    early = sitecensus.predict(names, **OPTIONS)
    assert early.status.tolist() == ["ok", "ok"]
    assert early.pages[0] == MIN_PAGES < 2 * MIN_PAGES < early.pages[1]
    first = Counter(path.split("/")[1] for path in web.paths("mixed")[2:12])
    assert first == {"beauty": 5, "cars": 5}

    web.hits.clear()
    assert sitecensus.predict(names, **OPTIONS).equals(early)
    assert not web.hits
    already = stored_pages(engine, names[0]).keys()
    full = sitecensus.predict(names, max_pages=100, **OPTIONS)
    assert full.pages.tolist() == [SIZE, SIZE]
    assert not already & set(web.paths("even"))
    assert (full.filter(like=":") - early.filter(like=":")).abs().max(axis=None) < 0.02


def test_reading_on_ends_with_the_pages_of_a_crawl_that_never_stopped(engine, web, monkeypatch):
    web.sites = {label: magazine(beauty=BEAUTY, hair=BEAUTY) for label in ("asked", "set")}
    crawl_sites(engine, [web.name("asked")], options(), for_estimate=True)
    assert len(stored_pages(engine, web.name("asked"))) == MIN_PAGES
    crawl_sites(engine, [web.name("asked")], options(max_pages=20))
    monkeypatch.setenv("SITECENSUS_MAX_PAGES", "20")
    assert sitecensus.predict(web.name("set"), **OPTIONS).pages[0] == 20
    asked, direct = (stored_pages(engine, web.name(label)).keys() for label in web.sites)
    assert asked == direct


def test_a_refresh_reads_as_far_as_the_site_has_been_asked_for(engine, web):
    web.sites = {label: magazine(beauty=BEAUTY) for label in ("estimated", "listed", "home")}
    names = [web.name(label) for label in ("estimated", "listed", "moved")]
    web.sites["moved"] = {"/": redirect(web.url("home"))}
    crawl_sites(engine, names, options(), for_estimate=True)
    assert crawl_due(engine, options()).sites == 0
    assert sizes(engine, web) == dict.fromkeys(web.sites, MIN_PAGES) | {"moved": 0}

    enqueue(engine, names[1:])
    age(engine, days=31)
    web.sites["estimated"] = magazine(newer=BEAUTY)
    crawl_due(engine, options())
    assert sizes(engine, web) == {"estimated": MIN_PAGES, "listed": SIZE, "home": SIZE, "moved": 0}
    assert not any("beauty" in path for path in stored_pages(engine, names[0]))


def test_a_site_that_could_not_be_read_on_is_read_on_the_next_time(engine, web):
    web.sites["site"], name = magazine(beauty=BEAUTY), web.name("site")
    crawl_sites(engine, [name], options(), for_estimate=True)
    web.sites["site"] = {"*": Reply(status=500)}
    crawl_sites(engine, [name], options())
    assert (site_row(engine, name).status, sizes(engine, web)) == ("ok", {"site": MIN_PAGES})
    web.sites["site"] = magazine(beauty=BEAUTY)
    assert crawl_sites(engine, [name], options()).pages == SIZE


def test_a_crawl_that_is_asked_for_during_an_estimate_gets_its_full_budget(engine, web):
    started, listed, routes = Event(), Event(), magazine(beauty=BEAUTY)
    web.sites["site"] = routes | {
        "/": lambda hit: started.set() or (listed.wait(60) and routes["/"])
    }
    with ThreadPoolExecutor() as pool:
        estimate = pool.submit(crawl_sites, engine, [web.name("site")], options(), True)
        assert started.wait(60)
        enqueue(engine, [web.name("site")])
        listed.set()
        assert estimate.result().pages == SIZE


def test_the_command_shows_an_estimate_before_the_crawl_ends(engine, web):
    shown, routes = Event(), magazine(beauty=BEAUTY)
    web.sites["site"] = {"/": routes["/"], "*": lambda hit: shown.wait(60) and routes[hit.path]}
    arguments = ["predict", web.name("site"), "--delay=0", "--allow-private", "--format=csv"]
    with Popen([*COMMAND, *arguments], stdout=PIPE, stderr=PIPE, text=True) as command:
        first = command.stderr.readline()
        shown.set()
        rows, _ = command.communicate()
    assert first.startswith(f"{web.name('site')} so far, from 1 page: female ")
    assert rows.splitlines()[1].startswith(f"{web.name('site')},ok,{MIN_PAGES},")


def test_pages_that_agree_because_the_others_fail_are_no_reason_to_stop(engine, web):
    routes = magazine(beauty=BEAUTY, cars=ENGINES)
    web.sites["site"] = routes | {path: Reply(status=500) for path in routes if "cars" in path}
    assert sitecensus.predict(web.name("site"), **OPTIONS).status[0] == "partial"
    web.sites["site"] = routes
    assert sitecensus.predict(web.name("site"), **OPTIONS).pages[0] > 2 * MIN_PAGES


@pytest.mark.parametrize("permission", ["allow_private", "tdm_rights"])
def test_a_crawl_that_lacks_a_permission_leaves_the_rest_to_one_that_has_it(
    engine, web, permission
):
    reservation = {TDM_FILE: '[{"location": "/", "tdm-reservation": 1}]'}
    web.sites["site"], names = magazine(beauty=BEAUTY) | reservation, [web.name("site")]
    allowed = options(tdm_rights=True)
    assert crawl_sites(engine, names, allowed, for_estimate=True).pages == MIN_PAGES
    refused = allowed.model_copy(update={permission: False})
    assert crawl_sites(engine, names, refused).pages == MIN_PAGES
    assert crawl_sites(engine, names, allowed).pages == SIZE


def test_an_estimate_gets_its_budget_after_one_with_a_smaller_budget(engine, web):
    web.sites["site"], name = magazine(beauty=BEAUTY), web.name("site")
    budgets = (16, 30, 20)
    pages = [sitecensus.predict(name, max_pages=most, **OPTIONS).pages[0] for most in budgets]
    assert pages == [16, 30, 30]


def test_training_says_where_it_could_not_read_on(engine, web, monkeypatch, caplog):
    monkeypatch.setattr(crawling, "save_request", lambda names, _: names)
    monkeypatch.setattr(
        crawling, "crawl_list", lambda _, names: crawl_sites(engine, names, options())
    )
    web.sites["site"], name = magazine(beauty=BEAUTY), web.name("site")
    crawl_sites(engine, [name], options(), for_estimate=True)
    web.sites["site"] = {"*": Reply(status=500)}
    sitecensus.import_labels(pd.DataFrame({"site": [name], "gender:female": [0.6]}))
    crawling.read_labelled_in_full(None, "default")
    assert f"could not read on at 1 labelled site, such as {name}" in caplog.text


def test_training_reads_on_at_a_subdomain_whose_domain_stopped_early(engine, monkeypatch):
    asked = []
    monkeypatch.setattr(crawling, "save_request", lambda names, _: asked.extend(names))
    monkeypatch.setattr(crawling, "crawl_list", lambda *_: None)
    store_pages({"example.com": {"/": BEAUTY * 8}, "cars.example.com": {"/": ENGINES * 8}})
    with engine.begin() as connection:
        connection.exec_driver_sql("update sites set stopped_early = true, page_budget = 2")
    sitecensus.import_labels(pd.DataFrame({"site": ["cars.example.com"], "gender:female": [0.6]}))
    crawling.read_labelled_in_full(None, "default")
    assert asked == ["cars.example.com"]
