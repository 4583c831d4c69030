"""The JSON that the service takes and gives, with its limits."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.models import estimates
from sitecensus.pipeline.status import Status
from sitecensus.reports.cards import REASONS
from sitecensus.service.answers import Answer
from sitecensus.service.crawl_queue import CrawlState

MAX_BODY_BYTES = 32 << 20
MAX_SITES = 1000
MAX_PAGES = 1000
MAX_ADDRESS_LENGTH = 2048

Address = Annotated[str, Field(min_length=1, max_length=MAX_ADDRESS_LENGTH)]
ModelName = Annotated[
    str | None,
    Field(
        max_length=200, description="A line of models, or `starter`. By default, the one in use."
    ),
]


class Schema(BaseModel):
    # A misspelt `offline` must not start a crawl.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class StoredSites(Schema):
    sites: list[Address] = Field(max_length=MAX_SITES, examples=[["example.com"]])
    """Domains, or addresses of sections or pages."""
    explain: bool = False
    """Add the words and pages behind each share."""
    model: ModelName = None
    offline: bool = False
    """Use stored pages only, and queue nothing."""


class PostedPage(Schema):
    url: Address
    html: str = Field(max_length=MAX_BODY_BYTES)


class PostedSite(Schema):
    site: Address
    pages: list[PostedPage] = Field(min_length=1, max_length=MAX_PAGES)
    """Send a site's pages together, so that its template can be told from its text."""

    def raw_pages(self) -> list[RawPage]:
        return [RawPage(page.url, page.html) for page in self.pages]


class PostedSites(Schema):
    sites: list[PostedSite] = Field(max_length=MAX_SITES)
    explain: bool = False
    """Add the words and pages behind each share."""
    model: ModelName = None

    @model_validator(mode="after")
    def _few_enough_pages(self) -> Self:
        if sum(len(site.pages) for site in self.sites) > MAX_PAGES:
            raise ValueError(f"one request may hold at most {MAX_PAGES} pages")
        return self


class Push(Schema):
    name: str
    """A word, or a page's address."""
    share: float
    """About how far it moved the group's share."""


class Evidence(Schema):
    """Strongest first."""

    subjects_for: list[Push]
    subjects_against: list[Push]
    words_for: list[Push]
    words_against: list[Push]
    pages_for: list[Push]
    pages_against: list[Push]


class Group(Schema):
    share: float
    """From 0 to 1. The groups of one attribute add up to 1."""
    low: float | None
    """With `high`, an 80% interval for the true share."""
    high: float | None
    index: float
    """100 is the average training site."""
    evidence: Evidence | None
    """Only with `explain`."""


class Prediction(Schema):
    site: str
    """As it was asked."""
    status: Status
    reason: str | None
    """Why there are no figures, or why they may change."""
    retry_may_help: bool
    crawl: CrawlState | None
    """Set where the service is crawling the site, or has just done so."""
    pages: int
    """How many pages the estimate rests on."""
    words: int
    """How many words they hold."""
    basis: estimates.Basis | None
    """What the estimate chiefly rests on. `measured` is the site's own audience figures."""
    topics: list[str]
    """What the site is about, the closest subject first."""
    sensitive: list[str]
    """The kinds of sensitive subject among them, such as `adult`."""
    note: str | None
    """What a person should know about this estimate."""
    model: str
    """A registered version, or `starter`."""
    notice: str | None
    """What a person should know about this model."""
    in_training: bool
    groups: dict[str, Group]
    """By `attribute:group`. Empty unless it is `ok` or `partial`, or the crawl is `under_way`."""

    @classmethod
    def of(cls, answer: Answer) -> Self:
        estimate, named, crawl = answer
        return cls(
            site=estimate.site,
            status=estimate.status,
            reason=REASONS.get(estimate.status),
            retry_may_help=estimate.status.retry_may_help,
            crawl=crawl,
            pages=estimate.pages,
            words=estimate.words,
            basis=estimate.basis,
            topics=list(estimate.topics),
            sensitive=list(estimate.sensitive),
            note=named.note_on(estimate),
            model=named.version,
            notice=named.notice,
            in_training=estimate.in_training,
            groups={group: _group(estimate, group) for group in estimate.shares},
        )


class Batch(Schema):
    predictions: list[Prediction]
    """One for each site, in the order asked."""

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> Self:
        return cls(predictions=list(map(Prediction.of, answers)))


class Health(Schema):
    status: str = "ok"
    model: str
    """The version that is answering."""
    models: list[str]
    """The names that `model` takes."""


class Problem(Schema):
    detail: str
    """What went wrong, and where."""
    message: str | None = None
    """The same for a person to read, where they can mend it."""


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "A request that is refused, too large or malformed"},
    503: {"model": Problem, "description": "The database or the model is out of reach"},
}


def _group(estimate: estimates.Estimate, group: str) -> Group:
    found = estimate.evidence.get(group)
    return Group(
        share=estimate.shares[group],
        low=estimate.low.get(group),
        high=estimate.high.get(group),
        index=estimate.index[group],
        evidence=Evidence.model_validate(found, from_attributes=True) if found else None,
    )
