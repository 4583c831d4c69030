import subprocess
import sys

UNNAMED_REQUESTS = """
import asyncio, sys
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotSupported
from sitecensus.spiders.job_spider import JobSpider, scrapy_settings
from sitecensus.spiders.options import CrawlOptions

class Asking(JobSpider):
    name = "asking"

    async def work(self):
        for url in self.job:
            try:
                await self.crawler.engine.downloader.handlers.download_request_async(Request(url))
            except NotSupported:
                print(url)

crawler = Crawler(Asking, scrapy_settings(CrawlOptions()))
asyncio.run(crawler.crawl_async(job=sys.argv[1:], send=lambda message: None))
"""


def test_scrapy_has_no_handler_but_the_guarded_one(web, tmp_path):
    here = f"127.0.0.1:{web.socket.getsockname()[1]}"
    urls = [f"{scheme}://{here}/" for scheme in ("http", "https", "ftp", "ftps")]
    urls += [tmp_path.as_uri(), "data:,text"]
    command = [sys.executable, "-c", UNNAMED_REQUESTS, *urls]
    refused = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    assert refused.stdout.split() == urls
    assert not web.hits
