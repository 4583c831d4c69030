"""One site's estimate, laid out for the card that the reports and the app show."""

from collections.abc import Mapping
from dataclasses import dataclass

from sitecensus.pipeline.labels import attribute_columns
from sitecensus.pipeline.models.estimates import Estimate, Evidence
from sitecensus.pipeline.predictor import NamedModel
from sitecensus.pipeline.status import Status

REASONS = {
    Status.PARTIAL: "Its crawl was cut short.",
    Status.NOT_CRAWLED: "None of its pages are stored.",
    Status.UNFINISHED: "It has been read only in part so far.",
    Status.INVALID_SITE: "This is not a domain name or a web address.",
    Status.DNS_FAILURE: "Its name does not resolve to an address.",
    Status.CONNECTION_FAILED: "Its server refused or dropped the connection.",
    Status.TLS_ERROR: "A secure connection to it could not be made.",
    Status.TIMEOUT: "Its server did not answer in time.",
    Status.PRIVATE_ADDRESS: "It is on a private network, which the crawler does not enter.",
    Status.ROBOTS: "Its robots.txt asks crawlers to stay out.",
    Status.ROBOTS_UNREACHABLE: "Its robots.txt could not be read, so nothing was fetched.",
    Status.TDM_RESERVED: "Its publisher has reserved the right to mine its text.",
    Status.RATE_LIMITED: "Its server asked the crawler to come back later.",
    Status.SERVER_ERROR: "Its server answered with an error.",
    Status.NOT_FOUND: "There is no page at this address.",
    Status.FORBIDDEN: "It denies access, asks for a password or is closed to this country.",
    Status.REDIRECT_LOOP: "Its redirects never reach a page.",
    Status.NOT_HTML: "The address does not hold a web page.",
    Status.TOO_LARGE: "Its page is larger than the crawler accepts.",
    Status.BOT_WALL: "It shows a check against robots in place of its pages.",
    Status.PARKED: "It shows only a holding page: it is parked, for sale or not yet open.",
    Status.CONSENT_WALL: "It shows only a consent form.",
    Status.AGE_GATE: "It asks for the visitor's age in place of its pages.",
    Status.UNAVAILABLE: "It shows a maintenance or error notice in place of its pages.",
    Status.NEEDS_JAVASCRIPT: "Its text appears only after JavaScript has run.",
    Status.TOO_LITTLE_TEXT: "Its pages hold too little text.",
    Status.UNFAMILIAR_TEXT: "Its text is unlike what the model knows, as in another language.",
    Status.CRAWLER_ERROR: "The crawler met a fault of its own on this site.",
}


@dataclass(frozen=True, slots=True)
class Bar:
    name: str
    share: float
    low: float | None
    high: float | None
    average: float
    index: float
    evidence: Evidence | None = None


@dataclass(frozen=True, slots=True)
class Chart:
    attribute: str
    bars: list[Bar]

    @property
    def leaning(self) -> Bar:
        """The group that gains most on the average site."""
        return max(self.bars, key=lambda bar: bar.share - bar.average)


@dataclass(frozen=True, slots=True)
class Card:
    estimate: Estimate
    charts: list[Chart]
    """Empty where there is no answer."""
    note: str | None

    @property
    def reason(self) -> str:
        return REASONS[self.estimate.status]

    @property
    def named_bars(self) -> list[tuple[str, Bar]]:
        """All the charts' bars, under names that stand alone."""
        return [(group_title(f"{c.attribute}:{b.name}"), b) for c in self.charts for b in c.bars]


def card_of(estimate: Estimate, named: NamedModel) -> Card:
    averages = zip(named.model.groups, named.model.training_mean.tolist(), strict=True)
    bars = {group: _bar(estimate, group, mean) for group, mean in averages if estimate.shares}
    return Card(estimate, charts_of(bars), named.note_on(estimate))


def charts_of(bars: Mapping[str, Bar]) -> list[Chart]:
    """From bars by `attribute:group`."""
    found = list(bars.values())
    columns = attribute_columns(list(bars))
    return [Chart(attribute, [found[at] for at in own]) for attribute, own in columns.items()]


def group_title(group: str) -> str:
    """`Female`, `18-24`, `Income high`."""
    attribute, _, name = group.partition(":")
    title = name if attribute in ("gender", "age") else f"{attribute} {name}"
    return title[:1].upper() + title[1:]


def _bar(estimate: Estimate, group: str, average: float) -> Bar:
    return Bar(
        name=group.partition(":")[2],
        share=estimate.shares[group],
        low=estimate.low.get(group),
        high=estimate.high.get(group),
        average=average,
        index=estimate.index[group],
        evidence=estimate.evidence.get(group),
    )
