"""What a participant hands over for training: gender, age band, and visits by site."""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sitecensus.pipeline.addresses import site_of
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.history.people import age_band
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.selection import typed_site
from sitecensus.pipeline.inputs.groups import group_name

COLUMNS = ("person", "gender", "age", "site", "visits")
GENDERS = ("female", "male", "non-binary")
MAX_AGE = 120


@dataclass(frozen=True)
class Donation:
    """The file holds `rows`: no address, title or time."""

    person: str
    """Random."""
    gender: str
    age: str
    sites: tuple[tuple[str, int], ...]
    """Each site and its visits, most visited first."""
    withheld: frozenset[str]
    """The sites that were never offered. They are not written."""

    @classmethod
    def of(cls, history: Sequence[Page], gender: str, age: int) -> "Donation":
        """Offers only the sites that a report could name, and only the pages that count there.

        Harmless titles do not vouch for a site: a parish, a nursery and an employer all have them.
        """
        placed = place(history)
        visits = Counter[str]()
        for page in placed.pages:
            if not page.is_search and (name := placed.site_names.get(page.url)):
                visits[name] += page.visits
        sites = tuple(visits.most_common())
        withheld = {page.site for page in history} - set(map(site_of, visits))
        person = f"p{secrets.token_hex(8)}"
        return cls(person, checked_gender(gender), checked_age(age), sites, frozenset(withheld))

    @property
    def rows(self) -> list[tuple[str, str, str, str, int]]:
        return [(self.person, self.gender, self.age, site, visits) for site, visits in self.sites]

    def without(self, dropped: Iterable[str]) -> "Donation":
        """A name that matches nothing is an error: a slip must not leave the site in."""
        names, known = set(), {site_of(name) for name, _ in self.sites}
        for typed in dropped:
            names.add(site := site_of(typed_site(typed)))
            if site not in known and site not in self.withheld:
                raise InputError(typed, "is not among the sites to donate")
        kept = tuple(row for row in self.sites if site_of(row[0]) not in names)
        return replace(self, sites=kept)


def checked_gender(typed: str) -> str:
    if (gender := group_name("gender", typed)) not in GENDERS:
        raise InputError(typed, f"is not one of {', '.join(GENDERS)}")
    return gender


def checked_age(years: int) -> str:
    """The band, since the years themselves would help to identify the donor."""
    if not 0 < years <= MAX_AGE:
        raise InputError(str(years), f"is not an age from 1 to {MAX_AGE}")
    return age_band(years)
