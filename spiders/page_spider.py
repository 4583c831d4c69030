"""The spider that fetches exact addresses and keeps nothing."""

import asyncio
from collections import defaultdict

from sitecensus.pipeline.html.links import Link, resolve
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.pages import decompress
from sitecensus.spiders.budget import Budget
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.job_spider import JobSpider
from sitecensus.spiders.jobs import FetchJob
from sitecensus.spiders.reader import Reader


class PageSpider(JobSpider[FetchJob]):
    """Sends back each address's page, or the status that stands in its place."""

    name = "pages"

    async def work(self) -> None:
        self._reader = Reader(self.crawler)
        by_host: defaultdict[str, list[tuple[str, Link]]] = defaultdict(list)
        for url in self.job.urls:
            if link := resolve(url, url):
                by_host[link.host].append((url, link))
            else:
                self.send(Status.INVALID_SITE)
        hosts = iter(by_host.values())

        async def take_hosts() -> None:
            for addresses in hosts:
                budget = Budget(self.job.options)
                for url, link in addresses:
                    self.send(await self._fetch(url, link, budget))

        await asyncio.gather(*(take_hosts() for _ in range(self.job.options.concurrency)))

    async def _fetch(self, url: str, link: Link, budget: Budget) -> RawPage | Status:
        if budget.stopped_by:
            return budget.stopped_by.status
        try:
            page = (await self._reader.read(link, {}, lambda _: True)).page
        except FetchError as error:
            budget.count_failure(link, error)
            return error.status
        assert page is not None
        if page.status is not Status.OK:
            budget.count_failure(link, FetchError(page.status, "a notice"))
            return page.status
        budget.count_page(link)
        return RawPage(url, decompress(page.content.body))
