"""A trained person model of either method, and its file: JSON and arrays, never a pickle."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sitecensus.pipeline.history.browsing import Browsing
from sitecensus.pipeline.history.methods import METHODS, Fitted
from sitecensus.pipeline.history.network import PAPER_ERROR
from sitecensus.pipeline.history.ontology import Ontology
from sitecensus.pipeline.history.people import People, class_groups
from sitecensus.pipeline.history.reasons import Reasons, reasons_of
from sitecensus.pipeline.models import archive

KIND = "person model"
MIN_SITES = 3
MAX_SITES_TRIED = 12
NOT_ENOUGH = "not enough to say"
_HEADER_FIELDS = ("method", "groups", "people", "reads_pages")


@dataclass(frozen=True)
class Guess:
    """One person's gender and age."""

    sites: int
    """How many of their sites the model could use."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """The probability of each `attribute:group`. Empty where the evidence is too thin."""
    reasons: Reasons = field(default_factory=dict)

    @property
    def status(self) -> str:
        return "ok" if self.shares else NOT_ENOUGH


class Recipe(NamedTuple):
    """How to train."""

    method: str
    ontology: Ontology
    target_error: float = PAPER_ERROR

    @property
    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in METHODS[self.method].parameters}


@dataclass(frozen=True, eq=False)
class PersonModel:
    method: str
    groups: tuple[str, ...]
    people: int
    reads_pages: bool
    """False if it learned from sites alone: it must then be shown sites, not pages."""
    fitted: Fitted

    @classmethod
    def fit(
        cls, browsing: Browsing, people: People, recipe: Recipe, reads_pages: bool
    ) -> "PersonModel":
        fitted = METHODS[recipe.method].fit(browsing, people, recipe.ontology, **recipe.parameters)
        return cls(recipe.method, people.groups, len(people.ids), reads_pages, fitted)

    def predict(self, browsing: Browsing) -> list[Guess]:
        classes, sites = self.fitted.predict(browsing)
        rows = (classes @ class_groups(self.groups)).tolist()
        return [
            Guess(count, dict(zip(self.groups, row, strict=True)) if count >= MIN_SITES else {})
            for row, count in zip(rows, sites.tolist(), strict=True)
        ]

    def reasons(self, browsing: Browsing, sites: Container[str]) -> Reasons:
        """For a lone history, how each of the most visited `sites` leans on its own.

        Taking a site away instead would blame a neutral one for watering down the rest.
        """
        site_visits = browsing.site_visits.toarray()[0]
        ranked = np.argsort(-site_visits, kind="stable")
        tried = [at for at in ranked if browsing.sites[at] in sites][:MAX_SITES_TRIED]
        kept = browsing.page_sites.indices == np.array([-1, *tried])[:, None]
        visits = sparse.vstack([browsing.visits, kept * browsing.visits.toarray()], "csr")
        classes, _ = self.fitted.predict(replace(browsing, visits=visits))
        shares, usual, *alone = (classes @ class_groups(self.groups)).clip(min=1e-12)
        pushes = {
            browsing.sites[at]: np.log(own / usual) * np.log1p(site_visits[at])
            for at, own in zip(tried, alone, strict=True)
        }
        return reasons_of(dict(zip(self.groups, shares.tolist(), strict=True)), pushes)

    def to_bytes(self) -> bytes:
        header, arrays = self.fitted.stored()
        header |= {name: getattr(self, name) for name in _HEADER_FIELDS}
        arrays["ontology"] = np.frombuffer(self.fitted.ontology.to_bytes(), np.int8)
        return archive.pack(KIND, header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PersonModel":
        """Raises ModelError for a damaged model or an unknown format."""
        with archive.unpacked(KIND, data) as (header, arrays):
            method, groups, people, reads_pages = (header[name] for name in _HEADER_FIELDS)
            ontology = Ontology.from_bytes(arrays["ontology"].tobytes())
            fitted = METHODS[method].restore(header, arrays, ontology)
            return cls(method, tuple(groups), people, reads_pages, fitted)
