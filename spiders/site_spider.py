"""The spider that crawls queued sites into the store."""

import asyncio
import sys
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path
from time import monotonic

from sitecensus.pipeline.errors import StoreError
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.visits import Assignment, CrawlOutcome
from sitecensus.spiders.budget import MAX_FAILURES_IN_A_ROW
from sitecensus.spiders.job_spider import JobSpider
from sitecensus.spiders.jobs import CrawlJob, CrawlReport
from sitecensus.spiders.reader import Reader
from sitecensus.spiders.site_index import SiteIndex
from sitecensus.spiders.store_writer import StoreWriter
from sitecensus.spiders.visit import SiteCrawl

WRITE_INTERVAL_SECONDS = 0.25
# A transaction costs as much as several pages, so sites that give pages quickly get fewer.
BUSY_PAGES, MAX_BUSY_INTERVALS = 10, 4
# How often to look again at sites that another crawler holds.
POLL_INTERVAL_SECONDS = 2.0


class SiteSpider(JobSpider[CrawlJob]):
    """Keeps a fixed number of visits going, so a slow site costs one place and no more."""

    name = "sites"

    async def work(self) -> None:
        self._writer = StoreWriter(self.job.database_url, self.job.options)
        self._reader = Reader(self.crawler)
        self._visits: dict[int, asyncio.Task[None]] = {}
        self._running_low = asyncio.Event()
        self._pending = deque(self.job.site_ids)
        next_poll = 0.0
        while True:
            if not self._pending and (not self._visits or monotonic() > next_poll):
                # What is left is held by another crawler, or is the new home of a moved site.
                if not (queued := await self._writer.queued(self.job.site_ids)):
                    return
                self._pending.extend(site for site in queued if site not in self._visits)
                next_poll = monotonic() + POLL_INTERVAL_SECONDS
            await self._start_visits()
            await self._gather_findings()
            await self._write()

    async def _gather_findings(self) -> None:
        found = self._writer.findings
        for _ in range(MAX_BUSY_INTERVALS):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._running_low.wait(), WRITE_INTERVAL_SECONDS)
            self._running_low.clear()
            if found.finished_sites or len(found.pages) < BUSY_PAGES or found.is_full:
                return

    async def _start_visits(self) -> None:
        while self._pending and (free := self.job.options.concurrency - len(self._visits)):
            chosen = [self._pending.popleft() for _ in range(min(free, len(self._pending)))]
            for site_id, queued in (await self._writer.claim(chosen)).items():
                self._visits[site_id] = asyncio.create_task(self._visit(site_id, queued))

    async def _visit(self, site_id: int, queued: list[Assignment]) -> None:
        """A site and its sections in turn, so that its host still gets one request at a time."""
        index, failures = SiteIndex(self._reader), list[CrawlOutcome]()
        for assignment in queued:
            if len(failures) >= MAX_FAILURES_IN_A_ROW:
                last = failures[-1]
                wait = last.retry_after_seconds
                outcome = CrawlOutcome(assignment.site_id, last.status, last.detail, wait)
            else:
                outcome = await self._crawl(assignment, index)
                has_failed = outcome.status.retry_may_help and not outcome.status.has_answer
                failures = [*failures, outcome] if has_failed else []
            self._writer.findings.outcomes.append(outcome)
        self._writer.findings.finished_sites.append(site_id)
        if 2 * len(self._writer.findings.finished_sites) >= len(self._visits):
            self._running_low.set()

    async def _crawl(self, assignment: Assignment, index: SiteIndex) -> CrawlOutcome:
        try:
            return await SiteCrawl(self._reader, self._writer, assignment, index).run()
        except StoreError:
            raise
        except Exception as error:
            # One site that breaks a parser must not end an unattended crawl.
            self._writer.dropped[Status.CRAWLER_ERROR.value] += 1
            name = assignment.site + assignment.path
            print(f"The crawler failed on {name}:\n{traceback.format_exc()}", file=sys.stderr)
            place = traceback.extract_tb(error.__traceback__)[-1]
            detail = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            return CrawlOutcome(assignment.site_id, Status.CRAWLER_ERROR, detail, 0)

    async def _write(self) -> None:
        writer = self._writer
        held = await writer.write(list(self._visits))
        for site_id in self._visits.keys() - held:
            self._visits.pop(site_id).cancel()
        for visit in self._visits.values():
            if visit.done():
                visit.result()
        left = len(self._pending) + len(self._visits)
        self.send(CrawlReport(left, writer.pages_written, writer.bytes_written, writer.dropped))
