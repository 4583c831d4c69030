"""How to crawl. Each option is also a setting: SITECENSUS_DELAY and so on."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class CrawlOptions(BaseSettings):
    """The options of one crawl. A proxy comes from the usual HTTPS_PROXY and HTTP_PROXY."""

    model_config = SettingsConfigDict(
        env_prefix="SITECENSUS_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    delay: float = Field(1.0, ge=0, le=3600)
    """Seconds between requests to one host."""

    max_pages: int = Field(100, ge=1, le=100_000)
    """Pages to keep from each site."""

    allow_private: bool = False
    """Also fetch from private, loopback and link-local addresses."""

    contact: str = Field("", max_length=200, pattern=r"^[ -~]*$")
    """A URL or e-mail address, in ASCII, that site owners see in the user agent."""

    timeout: float = Field(30.0, gt=0, le=3600)
    """Seconds to allow one request."""

    concurrency: int = Field(128, ge=1, le=2000)
    """Sites to crawl at once."""

    refresh_days: float = Field(30.0, ge=0, le=36_500)
    """Days after which a stored page is stale."""

    retry_failed: bool = False
    """Try every failed site again, even where a retry is unlikely to help."""
