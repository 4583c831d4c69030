"""The crawler process. It reads a job on stdin and writes pickled messages on stdout.

It has no orderly shutdown: the store is consistent at every moment, so it is simply killed.
"""

import asyncio
import gc
import logging
import os
import pickle
import resource
import sys
from threading import Thread

from scrapy.crawler import Crawler

from spiders.job_spider import scrapy_settings
from spiders.jobs import CrawlJob, FetchJob
from spiders.page_spider import PageSpider
from spiders.site_spider import SiteSpider

OPEN_FILES = 10_240


def main() -> None:
    job: CrawlJob | FetchJob = pickle.load(sys.stdin.buffer)
    Thread(target=_die_with_parent, daemon=True).start()
    # Scrapy and asyncio would log addresses, which may come from someone's history.
    logging.disable()
    _allow_many_sockets()
    gc.freeze()
    spider = SiteSpider if isinstance(job, CrawlJob) else PageSpider
    crawler = Crawler(spider, scrapy_settings(job.options))
    asyncio.run(crawler.crawl_async(job=job, send=_send))


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _die_with_parent() -> None:
    """The pipe closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _allow_many_sockets() -> None:
    """macOS starts at 256, which would show as sites that cannot be reached."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


if __name__ == "__main__":
    main()
