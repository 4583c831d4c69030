"""The person model that ships: the audiences of a history's sites and subjects, calibrated.

`scripts/fit_person_starter.py` makes the file beside this one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.addresses import hash64
from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.history.cleaning import by_site
from sitecensus.pipeline.history.interests import reportable_topics
from sitecensus.pipeline.history.matrices import numbered
from sitecensus.pipeline.history.person_model import MIN_SITES, Guess
from sitecensus.pipeline.history.placing import Placed
from sitecensus.pipeline.history.reasons import reasons_of
from sitecensus.pipeline.history.weights import filed_weights
from sitecensus.pipeline.models import archive
from sitecensus.pipeline.models.shares import Floats, softmax_by_attribute

FILE = Path(__file__).with_name("model.zip")
KIND = "starter person model"
GROUPS = ("gender:female", "gender:male", "age:under 30", "age:30-50", "age:over 50")
# A lean is a difference from the average audience in these: its female share and its mean age.
TRAITS = 2
# Evidence grows with the number of sites, ever more slowly, up to the panel's longer histories.
FEW_SITES, MAX_SITES, DAMPING = 10, 150, 0.75


class Evidence(NamedTuple):
    """Names, each with its part of the scores."""

    names: list[str]
    parts: Floats
    sites: set[str]


@dataclass(frozen=True, eq=False)
class PersonStarter:
    sites: NDArray[np.int64]
    """Hashed names."""
    site_leans: Floats
    """(sites, 2 x traits): its visitors' lean, and a regression's weights."""
    site_rarity: Floats
    subject_centre: Floats
    """(traits,): the audience of the subjects that an average person reads."""
    joining: Floats
    """(3 x traits, groups): from the sites' and subjects' scores to one for each attribute."""
    limits: Floats
    """(2, groups): the range of the joined scores that the calibration saw."""
    calibration: Floats
    """(groups + 1, groups): from those to log odds, the intercept last."""

    def guess(self, placed: Placed) -> Guess:
        """With reasons, among which only what a report may name."""
        shares, kinds = self.weigh(placed)
        if (count := len(kinds[0].sites | kinds[1].sites)) < MIN_SITES:
            return Guess(count)
        sites, subjects = (dict(zip(kind.names, kind.parts, strict=True)) for kind in kinds)
        # A listed subdomain does not make the rest of its site well known.
        named, topics = set(placed.site_names.values()), reportable_topics(placed.filed)
        by_group = dict(zip(GROUPS, shares.tolist(), strict=True))
        reasons = reasons_of(
            by_group,
            {name: push for name, push in subjects.items() if name in topics},
            {name: push for name, push in sites.items() if name in named},
        )
        return Guess(count, by_group, reasons)

    def weigh(self, placed: Placed) -> tuple[Floats, list[Evidence]]:
        """Each group's probability, and the evidence with its parts as log odds."""
        kinds = self.evidence(placed)
        joined = (scores_of(kinds) @ self.joining).clip(*self.limits)
        odds = joined @ self.calibration[:-1] + self.calibration[-1]
        slopes = np.split(self.joining @ self.calibration[:-1], [2 * TRAITS])
        pushes = [k._replace(parts=k.parts @ own) for k, own in zip(kinds, slopes, strict=True)]
        return softmax_by_attribute(odds[None], GROUPS)[0], pushes

    def evidence(self, placed: Placed) -> list[Evidence]:
        """From the measured sites, and from the subjects."""
        names, rows, weights = self.site_weights(placed)
        from_sites = Evidence(names, weights[:, None] * self.site_leans[rows], set(names))

        topics = [one.topic for one in placed.filed]
        audiences = subject_audiences()
        leans = np.reshape([audiences[t] for t in topics], (-1, TRAITS)) - self.subject_centre
        sites = {one.page.site for one in placed.filed}
        parts = np.zeros((len(set(topics)), TRAITS))
        np.add.at(
            parts,
            numbered(topics),
            _scaled(filed_weights(placed.filed), len(sites))[:, None] * leans,
        )
        return [from_sites, Evidence(list(dict.fromkeys(topics)), parts, sites)]

    def site_weights(self, placed: Placed) -> tuple[list[str], list[int], Floats]:
        """The measured sites in a history, their rows, and how much each counts.

        Their names are evidence enough: the sensitive ones among them are in `sites/sensitive.txt`.
        """
        visited = by_site(p for p in placed.pages + placed.bare_visits if not p.is_search)
        homes = [home for home in visited if site_key(home.site) in self._rows]
        rows = [self._rows[site_key(home.site)] for home in homes]
        weights = (1 + np.log([float(home.visits) for home in homes])) * self.site_rarity[rows]
        return [home.site for home in homes], rows, _scaled(weights, len(homes))

    def to_bytes(self) -> bytes:
        return archive.pack(KIND, {}, {f.name: getattr(self, f.name) for f in fields(self)})

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {site: row for row, site in enumerate(self.sites.tolist())}


@cache
def load_person_starter() -> PersonStarter:
    with archive.unpacked(KIND, FILE.read_bytes()) as (_, arrays):
        return PersonStarter(**arrays)


def scores_of(kinds: Sequence[Evidence]) -> Floats:
    return np.concatenate([kind.parts.sum(axis=0) for kind in kinds])


def site_key(site: str) -> int:
    return hash64(site.encode())


@cache
def subject_audiences() -> Mapping[str, tuple[float, float]]:
    return {row.name: (row.female_share, row.mean_age) for row in load_subjects().rows}


def _scaled(weights: Floats, sites: int) -> Floats:
    """Weights whose total depends only on the number of sites behind them."""
    count = min(sites, MAX_SITES)
    return np.asarray(weights * count / (count + FEW_SITES) ** DAMPING / (weights.sum() or 1))
