"""A person's profile in words, and as one HTML page."""

from calendar import day_abbr, day_name
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from sitecensus.pipeline.history.cleaning import Dropped
from sitecensus.pipeline.history.people import ATTRIBUTES
from sitecensus.pipeline.history.person_model import NOT_ENOUGH
from sitecensus.pipeline.labels import attribute_columns
from sitecensus.reports.page import render

if TYPE_CHECKING:
    from sitecensus.history.profiling import Profile
    from sitecensus.pipeline.history.interests import Interest
    from sitecensus.pipeline.history.timeline import Rhythm

# The lead over the runner-up at which a group is named.
MIN_LEAD_SHARE = 0.05
LIKELY_SHARE = 0.7
# An hour or day is called the busiest only at this many times the average.
PEAK_RATIO = 1.2
MAX_INTERESTS, MAX_CHARTED_INTERESTS, MAX_MONTHS = 15, 6, 12
_TELLING = (Dropped.PRIVATE, Dropped.NO_SUBJECT, Dropped.BY_REQUEST)
_MERGED = "not counted: unclear, too rare, signed-in, sensitive or left out by choice"


class Verdict(NamedTuple):
    attribute: str
    words: str
    shares: Mapping[str, float]
    reasons: Mapping[str, Sequence[str]]
    """The subjects and sites that pushed each way."""


class _Months(NamedTuple):
    span: str
    labels: list[str]
    shares: dict[str, list[float]]
    top: float


class _Chart(NamedTuple):
    title: str
    labels: list[str]
    shares: list[float]


def verdicts(profile: "Profile") -> list[Verdict]:
    """Gender, age and country, each worded no more surely than its figures allow."""
    guess, groups = profile.guess, list(profile.guess.shares)
    columns = attribute_columns(groups)
    found = []
    for attribute in ATTRIBUTES:
        own = [groups[at] for at in columns.get(attribute, [])]
        shares = {group.partition(":")[2]: guess.shares[group] for group in own}
        found.append(Verdict(attribute, _words(shares), shares, guess.reasons.get(attribute, {})))
    unknown = "not known for this address" if profile.had_ip else "not looked up"
    return [
        *found,
        Verdict("country", profile.country.name if profile.country else unknown, {}, {}),
    ]


def history_report(profile: "Profile") -> str:
    days = dict.fromkeys(f"{time.day} {time:%B %Y}" for time in profile.coverage.period or ())
    return render(
        "history.html",
        profile=profile,
        verdicts=verdicts(profile),
        days=list(days),
        left_out=_left_out(profile),
        main=profile.interests[:MAX_INTERESTS],
        others=profile.interests[MAX_INTERESTS:],
        months=_months(profile.interests),
        rhythms=_rhythms(profile.rhythm) if profile.rhythm else [],
    )


def _left_out(profile: "Profile") -> Counter[str]:
    """A report to share has one count for all that a reader could take for something to hide."""
    counts = Counter[str]()
    for reason, count in profile.coverage.dropped.items():
        counts[_MERGED if reason in _TELLING and not profile.shows_pages else reason] += count
    return counts


def _words(shares: Mapping[str, float]) -> str:
    if len(shares) < 2:
        return NOT_ENOUGH
    first, second, *_ = sorted(shares, key=shares.__getitem__, reverse=True)
    if shares[first] - shares[second] < MIN_LEAD_SHARE:
        return "too close to call"
    return f"{'probably' if shares[first] >= LIKELY_SHARE else 'perhaps'} {first}"


def _months(interests: Sequence["Interest"]) -> _Months | None:
    months = list(interests[0].months)[-MAX_MONTHS:] if interests else []
    if len(months) < 2:
        return None
    shares = {
        i.name: [i.months[month] for month in months] for i in interests[:MAX_CHARTED_INTERESTS]
    }
    days = [date.fromisoformat(f"{month}-01") for month in months]
    span = f"{days[0]:%B %Y} to {days[-1]:%B %Y}"
    return _Months(span, [f"{day:%b}" for day in days], shares, max(map(max, shares.values())))


def _rhythms(rhythm: "Rhythm") -> list[_Chart]:
    hours = [f"from {hour}:00 to {hour + 1}:00" for hour in range(24)]
    charts = [
        ("day", rhythm.hours, list(map(str, range(24))), hours),
        ("week", rhythm.weekdays, list(day_abbr), [f"on {day}s" for day in day_name]),
    ]
    return [_rhythm(*chart) for chart in charts if chart[1]]


def _rhythm(span: str, counts: Sequence[int], labels: list[str], times: list[str]) -> _Chart:
    shares = [count / sum(counts) for count in counts]
    if max(shares) * len(shares) < PEAK_RATIO:
        return _Chart(f"Evenly through the {span}", labels, shares)
    return _Chart(f"Most {times[shares.index(max(shares))]}", labels, shares)
