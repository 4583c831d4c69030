"""The crawler process. Its stdin is a two-way pipe: jobs come in, and messages go out.

It takes the first job itself, and forks for each of the others, which come with pipes of their own.
It has no orderly shutdown: the store is consistent at every moment, so it is simply killed.
"""
# ruff: noqa: E402

import gc
import logging
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.context import ForkProcess, SpawnProcess
from multiprocessing.reduction import recv_handle

# Imports make many objects and no garbage.
gc.disable()

import uvloop
from scrapy.crawler import Crawler

from sitecensus.pipeline.addresses import site_of
from sitecensus.pipeline.html.notice_classifier import classify
from sitecensus.pipeline.open_files import allow_open_files
from sitecensus.spiders.job_spider import scrapy_settings
from sitecensus.spiders.jobs import CrawlJob, FetchJob
from sitecensus.spiders.page_spider import PageSpider
from sitecensus.spiders.site_spider import SiteSpider

# Its request, two idle connections, and a lookup or the file that holds a refresh.
FILES_PER_SITE = 4
# A fork spares a second of imports, but macOS's own libraries do not survive one.
_Process = ForkProcess if sys.platform == "linux" else SpawnProcess


def main() -> None:
    parent = Connection(os.dup(sys.stdin.fileno()))
    others = []
    try:
        first, *rest = parent.recv()
        if rest:
            _load_tables()
        for job in rest:
            with Connection(recv_handle(parent)) as pipe:
                others.append(_Process(target=_crawl, args=(job, pipe.send)))
                others[-1].start()
    except (EOFError, ConnectionError):
        return

    def send(message: object) -> None:
        # The last message ends this process, and with it the others.
        if message is None:
            for other in others:
                other.join()
        parent.send(message)

    _crawl(first, send)


def _load_tables() -> None:
    """The public suffixes and the weights for notices, which each process would load for itself."""
    site_of("example.org")
    classify("")


def _crawl(job: CrawlJob | FetchJob, send: Callable[[object], None]) -> None:
    # Scrapy and asyncio would log addresses, which may come from someone's history.
    logging.disable()
    # Too few would show as sites that cannot be reached.
    concurrency = min(job.options.concurrency, allow_open_files() // FILES_PER_SITE)
    job = replace(job, options=job.options.model_copy(update={"concurrency": concurrency}))
    # Each request makes hundreds of objects; few live long enough to collect.
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
    gc.enable()
    # The database thread needs the interpreter only briefly, but after every statement.
    sys.setswitchinterval(0.001)
    spider = SiteSpider if isinstance(job, CrawlJob) else PageSpider
    crawler = Crawler(spider, scrapy_settings(job.options))
    uvloop.run(crawler.crawl_async(job=job, send=send))


if __name__ == "__main__":
    main()
