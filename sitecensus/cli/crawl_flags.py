"""The crawl options that `crawl`, `run`, `predict` and `evaluate` share."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, cast

from cyclopts import Parameter

if TYPE_CHECKING:
    from sitecensus.api.arguments import CrawlArguments


@Parameter(name="*", group="Crawl options (each is also a setting, such as SITECENSUS_DELAY)")
@dataclass(frozen=True, kw_only=True)
class CrawlFlags:
    delay: float | None = None
    """Seconds between requests to one host (1)."""
    max_pages: int | None = None
    """Pages to keep from each site (100)."""
    allow_private: bool | None = None
    """Also fetch from private, loopback and link-local addresses."""
    contact: str | None = None
    """A URL or e-mail address that site owners see in the user agent."""
    timeout: float | None = None
    """Seconds to allow one request (30)."""
    concurrency: int | None = None
    """Sites to crawl at once (128)."""
    refresh_days: float | None = None
    """Days after which a stored site is stale (30)."""
    retry_failed: bool | None = None
    """Try every failed site again, even where that is unlikely to help."""

    def given(self) -> "CrawlArguments":
        """Only what was typed, so that the settings supply the rest."""
        typed = {name: value for name, value in asdict(self).items() if value is not None}
        return cast("CrawlArguments", typed)


NO_FLAGS = CrawlFlags()
