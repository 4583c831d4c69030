"""Several jobs, each in a process of its own."""

import os
from itertools import pairwise
from threading import Event

import pytest

from sitecensus.pipeline.errors import CrawlError
from sitecensus.spiders import launch
from sitecensus.spiders.child import crawler_processes
from sitecensus.spiders.jobs import FetchJob
from tests.spiders.test_interruptions import wait_until, workers_of
from tests.spiders.web import Reply, options, page, tree


def held_until(event):
    return lambda hit: event.wait(60) and Reply([page("late").encode()])


def test_the_first_job_may_end_before_the_others(web):
    released = Event()
    web.sites = {"a": {"/": page("a")}, "b": {"/": held_until(released)}, "c": {"/": page("c")}}
    urls = [web.url(label) for label in web.sites]
    found = {}
    with crawler_processes([FetchJob(options(), [url]) for url in urls]) as messages:
        for number, fetched in messages:
            found[number] = fetched.url
            if found.keys() == {0, 2}:
                released.set()
    assert found == dict(enumerate(urls))


@pytest.mark.parametrize("victim", [0, 1])
def test_the_loss_of_any_process_is_an_error_and_ends_the_rest(web, victim):
    released = Event()
    web.sites = {label: {"/": held_until(released)} for label in "ab"}
    jobs = [FetchJob(options(), [web.url(label)]) for label in web.sites]
    with pytest.raises(CrawlError, match="ended early"), crawler_processes(jobs) as messages:
        wait_until(lambda: len(workers_of(os.getpid())) == 2)
        workers = workers_of(os.getpid())
        workers[victim].kill()
        list(messages)
    released.set()
    assert not workers_of(os.getpid())
    assert all(not one.is_running() or one.status() == "zombie" for one in workers)


def test_a_domain_and_its_subdomain_share_a_process_and_so_a_delay(engine, web, monkeypatch):
    monkeypatch.setattr(launch, "MIN_PAGES_PER_PROCESS", 1)
    monkeypatch.setattr(launch, "PAGES_PER_PROCESS_SECOND", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setenv("all_proxy", f"http://127.0.0.1:{web.server_port}")
    web.sites = {
        "example": {"/": page("home", "http://blog.example.com/")},
        "blog.example": tree("blog", 6),
        "other.example": tree("other", 1),
    }
    urls = ["http://example.com", "http://blog.example.com", "http://other.example.org"]
    assert launch.crawl_sites(engine, urls, options(delay=0.2)).pages == 7 + 6 + 1
    assert min(b.at - a.at for a, b in pairwise(web.hits["blog.example"])) > 0.15
