"""When to stop crawling a site, and whether that was before it had been read."""

from collections import Counter
from time import monotonic

from sitecensus.pipeline.html.links import Link
from sitecensus.pipeline.status import Status
from sitecensus.spiders.failures import FetchError, UnreachableError
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.robots import origin_of

# Dead links, duplicates and notices use up requests without giving pages.
REQUESTS_PER_PAGE = 3
SPARE_REQUESTS = 50
MAX_REQUESTS_WITHOUT_ANY_PAGE = 12
MAX_FAILURES_IN_A_ROW = 8
# A crawl that misses under one address for so many pages has read the site all the same.
PAGES_PER_MISS = 4
SECONDS_PER_PAGE = 15
SPARE_SECONDS = 120
_OF_ONE_ADDRESS = (Status.NOT_HTML, Status.TOO_LARGE)


class Budget:
    """Counts one visit's pages, requests, failures and time."""

    def __init__(self, options: CrawlOptions) -> None:
        self._max_pages = options.max_pages
        seconds_per_page = SECONDS_PER_PAGE + REQUESTS_PER_PAGE * options.delay
        self._deadline = monotonic() + SPARE_SECONDS + options.max_pages * seconds_per_page
        self._pages = self._requests = 0
        self._failures_in_a_row: Counter[str] = Counter()
        self._origins_with_pages: set[str] = set()
        self._missed: list[FetchError] = []
        """The failures that may pass."""
        self.stopped_by: FetchError | None = None
        self._cut_off_by: FetchError | None = None
        """Set while an origin that has given pages is out of reach."""
        self.retry_after_seconds = 0.0
        """The longest that any of the site's hosts has asked to be left alone."""
        self.refusals = 0
        """The answers since the last page that a wall might have given."""

    def has_room(self) -> bool:
        if self._pages >= self._max_pages:
            return False
        if monotonic() > self._deadline:
            self.stopped_by = FetchError(Status.TIMEOUT, "the site took too long")
            return False
        if not self._pages:
            return self._requests < MAX_REQUESTS_WITHOUT_ANY_PAGE
        return self._requests < REQUESTS_PER_PAGE * self._max_pages + SPARE_REQUESTS

    def end_here(self) -> None:
        """The pages so far are all that is wanted."""
        self._max_pages = self._pages

    def cut_short_by(self) -> FetchError | None:
        """What kept the visit from pages that a later one may get."""
        if self._pages >= self._max_pages:
            return None
        often = self._missed[-1] if self._is_many(len(self._missed)) else None
        return self._cut_off_by or self.stopped_by or often

    def has_many_refusals(self) -> bool:
        return self._is_many(self.refusals) and not self.cut_short_by()

    def has_given_up_on(self, host: str) -> bool:
        return self._failures_in_a_row[host] >= MAX_FAILURES_IN_A_ROW

    def give_up_on(self, host: str, cause: FetchError) -> None:
        self._failures_in_a_row[host] = MAX_FAILURES_IN_A_ROW
        self.stopped_by = cause
        self.retry_after_seconds = max(self.retry_after_seconds, cause.retry_after_seconds)

    def count_answer(self) -> None:
        self._requests += 1

    def count_page(self, link: Link, is_downloaded: bool = True) -> None:
        self._pages += 1
        self._origins_with_pages.add(origin_of(link.url))
        del self._failures_in_a_row[link.host]
        if is_downloaded:
            self._cut_off_by, self.refusals = None, 0

    def count_failure(self, link: Link, error: FetchError) -> None:
        self._requests += error.was_sent
        # A request is not even sent where robots.txt could not be had.
        is_unreachable = isinstance(error, UnreachableError) or not error.was_sent
        is_disallowed = error.status is Status.ROBOTS
        if is_unreachable and not is_disallowed and error.origin in self._origins_with_pages:
            self._cut_off_by = error
        if error.status.retry_may_help or error.status is Status.BOT_WALL:
            if error.was_sent:
                self._failures_in_a_row[link.host] += 1
                self._missed.append(error.again())
            if error.status is Status.RATE_LIMITED or self.has_given_up_on(link.host):
                self.give_up_on(link.host, error)
        elif error.was_sent and error.status not in _OF_ONE_ADDRESS:
            self.refusals += 1

    def _is_many(self, addresses: int) -> bool:
        return PAGES_PER_MISS * addresses > self._pages
