"""Crawls that are killed, lose their database, or share their list."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import psutil
import pytest
from sqlalchemy import func, select, update

import sitecensus
from sitecensus.pipeline.errors import CrawlError
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import leases
from sitecensus.pipeline.store.database import embedded_url, open_engine, url_of
from sitecensus.pipeline.store.embedded import EmbeddedServer
from sitecensus.pipeline.store.tables import links, pages, sites
from sitecensus.pipeline.supervisor import PYTHON
from sitecensus.spiders.launch import crawl_sites
from tests.spiders.web import Reply, options, page, redirect, serve, site_row, tree

BUDGET = 8
COMMAND = """
import signal, sys
from sitecensus.pipeline.store.database import open_store
from sitecensus.spiders.launch import crawl_sites
from sitecensus.spiders.options import CrawlOptions

# A shell that runs the tests in the background has told its children to ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
crawl_sites(open_store(), sys.argv[1:], CrawlOptions(delay=0, allow_private=True, max_pages=8))
"""


def fill(web, size):
    for number in range(size):
        label = f"s{number}"
        web.sites[label] = tree(label, 30) | {
            "/p2": page(label, "/copy", "/moved", "/dead", web.url(f"s{number // 2}")),
            "/copy": page(label, "/copy", "/moved", "/dead", web.url(f"s{number // 2}")),
            "/moved": redirect("/p20"),
        }
    return [web.name(label) for label in web.sites]


def contents(engine):
    with engine.connect() as connection:
        stored = select(sites.c.name, pages.c.url, pages.c.depth, pages.c.body).join(pages)
        linked = select(links.c.page_key, links.c.target_url)
        return sorted(connection.execute(stored)), sorted(connection.execute(linked))


def page_count(engine):
    with engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(pages))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def stall_after(web, requests):
    """So that a crawl cannot finish before it is killed. The second event ends the stall."""
    served, stalled, released = count(), Event(), Event()

    def before_reply():
        if next(served) >= requests:
            stalled.set()
            released.wait(60)

    web.before_reply = before_reply
    return stalled, released


def workers_of(pid):
    children = psutil.Process(pid).children(recursive=True)
    crawler = [*PYTHON, "sitecensus.spiders.worker"]
    return [child for child in children if _command_line(child) == crawler]


def _command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_a_crawl_killed_three_times_ends_like_an_undisturbed_one(engine, shared_engine, web):
    entries = fill(web, 200)
    crawl_sites(shared_engine, entries, options(max_pages=BUDGET))
    expected = contents(shared_engine)
    assert len(expected[0]) == 200 * BUDGET

    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        stalled, killed = stall_after(web, requests=550)
        before = page_count(engine)
        arguments = [sys.executable, "-c", COMMAND, *entries]
        with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as command:
            assert stalled.wait(60)
            wait_until(lambda least=before: page_count(engine) > least)
            workers = workers_of(command.pid)
            assert workers
            for worker in workers:
                assert url_of(engine) not in " ".join(worker.cmdline())
                assert all(link.status != "LISTEN" for link in worker.net_connections())
            command.send_signal(how)
        wait_until(lambda dying=workers: not any(map(_command_line, dying)))
        killed.set()
        assert page_count(engine) < len(expected[0])
    web.before_reply = lambda: None

    already = {url for _, url, *_ in contents(engine)[0]}
    web.hits.clear()
    with engine.begin() as connection:
        # Resuming must not depend on the dead crawler's leases running out.
        connection.execute(update(sites).values(lease_until=func.now() + 1000 * leases.LEASE))
    assert crawl_sites(engine, entries, options(max_pages=BUDGET)).statuses == {Status.OK: 200}
    assert contents(engine) == expected
    assert not already & {web.url(label, path) for label in web.sites for path in web.paths(label)}


def test_two_crawlers_share_a_list(engine, web):
    entries = fill(web, 40)
    chosen = options(max_pages=BUDGET, concurrency=4, delay=0.03)
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda _: crawl_sites(engine, entries, chosen), range(2)))
    for summary in summaries:
        assert (summary.statuses, summary.pages) == ({Status.OK: 40}, 40 * BUDGET)
        assert summary.fetched > 0
    assert {max(Counter(web.paths(label)).values()) for label in web.sites} == {1}


def test_a_lease_holds_while_its_owner_is_connected_and_in_time(engine):
    ids = list(leases.enqueue(engine, ["held.invalid"]).values())
    with engine.begin() as connection:
        connection.exec_driver_sql("set local application_name = 'first'")
        assert leases.lease(connection, "first", ids) == ids
        assert leases.lease(connection, "second", ids) == []
        connection.execute(update(sites).values(lease_until=func.now()))
        assert leases.lease(connection, "second", ids) == ids
        assert leases.renew(connection, "first", ids) == set()


def test_a_database_restart_loses_nothing(tmp_path, web):
    engine = open_engine(embedded_url(tmp_path))
    entries = fill(web, 20)
    restarted = Event()
    web.sites["s0"]["/p3"] = lambda hit: restarted.wait(60) and page("late")
    with ThreadPoolExecutor() as pool:
        crawl = pool.submit(crawl_sites, engine, entries, options(max_pages=BUDGET, delay=0.05))
        wait_until(lambda: page_count(engine) > 20)
        postmaster = int((tmp_path / "data/postmaster.pid").read_text().split()[0])
        # Postgres's immediate shutdown, which needs crash recovery.
        os.kill(postmaster, signal.SIGQUIT)
        restarted.set()
        assert crawl.result().statuses == {Status.OK: 20}
    assert int((tmp_path / "data/postmaster.pid").read_text().split()[0]) != postmaster
    assert page_count(engine) == 20 * BUDGET
    engine.dispose()
    EmbeddedServer(tmp_path).stop_if_unused()


def test_a_crawler_that_dies_is_an_error(engine, web):
    def kill_the_crawler(hit):
        for worker in workers_of(os.getpid()):
            worker.kill()
        return Reply(status=0)

    web.sites["fatal"] = {"/": kill_the_crawler}
    with pytest.raises(CrawlError, match="ended early"):
        crawl_sites(engine, [web.name("fatal")], options())


def test_an_interrupted_crawl_gives_no_answer_until_asking_again_resumes_it(engine, web):
    web.sites["site"], name = tree("site", BUDGET), web.name("site")
    stalled, killed = stall_after(web, requests=5)
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, name], stderr=subprocess.DEVNULL
    ) as command:
        assert stalled.wait(60)
        wait_until(lambda: page_count(engine))
        running = sitecensus.predict(web.url("www.site"), offline=True)
        workers = workers_of(command.pid)
        command.kill()
    wait_until(lambda: not any(map(_command_line, workers)))
    killed.set()
    for found in (running, sitecensus.predict(name, offline=True)):
        assert (found.status[0], found.retry_may_help[0]) == ("unfinished", True)
        assert found["gender:female"].isna().all()
    assert sitecensus.predict(name, delay=0, allow_private=True).pages[0] == BUDGET


def test_a_first_crawl_that_loses_its_connection_is_partial(engine):
    with serve() as web:

        def last_answer(hit):
            web.socket.shutdown(socket.SHUT_RD)
            return Reply([page("last").encode()])

        web.sites["site"], name = tree("site", 9) | {"/p1": last_answer}, web.name("site")
        # The second time, its stored pages are read and robots.txt cannot be had.
        for _ in range(2):
            summary = crawl_sites(engine, [name], options())
            assert (summary.statuses, summary.pages) == ({Status.PARTIAL: 1}, 2)


def test_a_bug_in_the_crawler_is_told_as_one(engine, web, tmp_path, monkeypatch, capfd):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if sys.orig_argv[-1] == 'sitecensus.spiders.worker' and len(sys.orig_argv) < 5:\n"
        "    import ada_url\n"
        "    join = ada_url.join_url\n"
        "    ada_url.join_url = lambda base, href: 1 / 0 if href == '/bug' else join(base, href)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    web.sites = {"sound": tree("sound", 2), "odd": {"/": redirect("/bug")}}
    summary = crawl_sites(engine, [web.name(label) for label in web.sites], options())
    assert summary.statuses == {Status.OK: 1, Status.CRAWLER_ERROR: 1}
    assert site_row(engine, web.name("odd")).detail == "ZeroDivisionError at sitecustomize.py:5"
    assert "in follow_location" in capfd.readouterr().err
