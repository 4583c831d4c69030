"""What both spiders share: Scrapy's settings, and ending with a word to the parent process."""

import traceback
from collections.abc import AsyncIterator, Callable
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from scrapy import Spider
from scrapy.settings import Settings

from sitecensus.pipeline.errors import CrawlError, SiteCensusError
from sitecensus.spiders.handler import HANDLER_NAME, GuardedHandler
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.pacing import PacingMiddleware
from sitecensus.spiders.permissions import PRODUCT_TOKEN
from sitecensus.spiders.robots import RobotsMiddleware

Job = TypeVar("Job")


class JobSpider(Spider, Generic[Job]):
    """Awaits its requests, so it needs neither Scrapy's scheduler nor its callbacks."""

    job: Job
    send: Callable[[object], None]

    async def work(self) -> None:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        # Scrapy would only log an error here, and then finish as if all were well.
        try:
            await self.work()
        except SiteCensusError as error:
            self.send(error)
        except Exception as error:
            traceback.print_exc()
            self.send(CrawlError(f"the crawler failed with {type(error).__name__}"))
        else:
            self.send(None)
        return
        yield


def scrapy_settings(options: CrawlOptions) -> Settings:
    """Nothing is on but what is listed: no consoles, cookies, logs, or file: and data: URLs."""
    contact = f"; +{options.contact}" if options.contact else ""
    settings = Settings(
        {
            "CRAWL_OPTIONS": options,
            "USER_AGENT": f"{PRODUCT_TOKEN}/{version('sitecensus')} (audience research{contact})",
            "TWISTED_REACTOR_ENABLED": False,
            # Without a reactor, Scrapy adds handlers for these after the lines below have run.
            "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https", "ftp", "ftps")),
            "DOWNLOAD_HANDLERS_BY_NAME": {HANDLER_NAME: GuardedHandler},
            "DOWNLOADER_MIDDLEWARES": {RobotsMiddleware: 1, PacingMiddleware: 2},
        }
    )
    for component in ("DOWNLOAD_HANDLERS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES"):
        settings[f"{component}_BASE"].clear()
    settings["EXTENSIONS_BASE"].clear()
    return settings
