"""How to crawl: the arguments that were given, then the settings, then the defaults."""

from pydantic import field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sitecensus.spiders.arguments import CrawlArguments


class CrawlOptions(BaseSettings, CrawlArguments):
    """The options of one crawl. A proxy comes from the usual HTTPS_PROXY and HTTP_PROXY."""

    model_config = SettingsConfigDict(env_prefix="SITECENSUS_", env_ignore_empty=True, frozen=True)

    @property
    def own_budget(self) -> int | None:
        """`max_pages`, if it was given or set, and so holds for an estimate too."""
        return self.max_pages if "max_pages" in self.model_fields_set else None

    @property
    def per_server(self) -> int:
        """How many sites' load one crawler may put on the resolver, or on one IP address."""
        return max(self.concurrency // 4, 32)

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        if not (contact.isascii() and contact.isprintable()):
            raise ValueError("it must be printable ASCII")
        return contact
