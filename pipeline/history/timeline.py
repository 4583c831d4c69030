"""When a person browses, in this machine's time zone."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from time import localtime
from typing import NamedTuple

from sitecensus.pipeline.history.records import Page

# Every time zone's hours begin on one of UTC's quarter hours.
_QUARTER_HOUR_S, _DAY_S = 900, 86_400


class Rhythm(NamedTuple):
    """Counts of dated visits."""

    hours: tuple[int, ...]
    """From midnight. Empty where the history gives dates without times."""
    weekdays: tuple[int, ...]
    """From Monday."""


def rhythm_of(pages: Iterable[Page]) -> Rhythm | None:
    hours, weekdays, has_hours = [0] * 24, [0] * 7, False
    for time in (time for page in pages for time in page.times):
        _, weekday, hour = _local(time // _QUARTER_HOUR_S)
        hours[hour] += 1
        weekdays[weekday] += 1
        has_hours = has_hours or time % _DAY_S != 0
    return Rhythm(tuple(hours) if has_hours else (), tuple(weekdays)) if any(weekdays) else None


def period_of(pages: Iterable[Page]) -> tuple[datetime, datetime] | None:
    if not (times := [time for page in pages for time in page.times]):
        return None
    first, last = (datetime.fromtimestamp(end(times), UTC).astimezone() for end in (min, max))
    return first, last


def month_of(time: float) -> str:
    return _local(time // _QUARTER_HOUR_S)[0]


@lru_cache(maxsize=1 << 16)
def _local(quarter_hours: float) -> tuple[str, int, int]:
    at = localtime(quarter_hours * _QUARTER_HOUR_S)
    return f"{at.tm_year}-{at.tm_mon:02}", at.tm_wday, at.tm_hour
