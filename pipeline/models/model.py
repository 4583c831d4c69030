"""What a trained model of any method holds, and how its shares become estimates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.addresses import hash64
from sitecensus.pipeline.features.profiles import SiteProfile
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.features.words import TOKENIZER_VERSION
from sitecensus.pipeline.labels import attribute_columns
from sitecensus.pipeline.models.archive import pack
from sitecensus.pipeline.models.estimates import Basis, Estimate, Evidence
from sitecensus.pipeline.models.intervals import (
    FOREIGN_VARIANCE,
    THIN_WORDS,
    half_widths,
    text_variance,
)
from sitecensus.pipeline.models.measured import Joint, MeasuredSites
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.models.model_parts import ModelParts
from sitecensus.pipeline.models.shares import Floats
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.status import Status

MIN_WORDS = 3
# With fewer, a label is still blended in, but it says too little to stand without text.
MEASURED_VISITORS = 20
# More than can be trained now, since stored models may have this many.
MAX_STORED_GROUPS = 500

Site = SiteTerms | SiteProfile
"""A profile cannot be explained, and not every method can use one."""


class Description(NamedTuple):
    """What a method knows of a site beyond its shares. See Estimate."""

    topics: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    joint: Joint = MappingProxyType({})


class TextShares(NamedTuple):
    """What a method makes of some sites' text."""

    shares: Floats
    """(sites, groups)."""
    familiar: NDArray[np.bool_]
    """Whether it knows enough of a site's words to go by."""
    foreign: NDArray[np.bool_]
    """Whether they are in a language that its labels do not cover."""
    describe: Callable[[Floats], list[Description]] | None = None
    """From the sites' final shares, which their own labels may have moved. Scoring skips it."""


class Shares(NamedTuple):
    """Predictions for many sites as arrays. A declined site has the training mean."""

    shares: Floats
    statuses: list[Status]
    word_counts: NDArray[np.int64]
    foreign: NDArray[np.bool_]


@dataclass(frozen=True, eq=False, kw_only=True)
class AudienceModel(ABC):
    method: ClassVar[MethodName]
    needs_pages: ClassVar[bool] = False
    """Whether a site's pooled profile is too little for `shares_of`."""

    groups: tuple[str, ...]
    training_mean: Floats
    """(groups,)."""
    trained_on: NDArray[np.int64]
    """The hashed names of the training sites, sorted."""
    tuned_on: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """Those of any other sites whose labels helped to choose its parameters, sorted."""
    pruner: Pruner
    """The one that made its training text, and must make the text that it is asked about."""
    spread: Floats | None = None
    """What sets the width of the intervals; see `calibration.calibrate`."""
    measured: MeasuredSites | None = None
    """The labels that `predict` blends in. `predict_shares`, and so accuracy, ignores them."""

    @abstractmethod
    def shares_of(self, sites: Sequence[Site]) -> TextShares:
        """For sites that have some words."""

    @abstractmethod
    def explain(self, site: SiteTerms, shares: Floats) -> list[Evidence]:
        """One for each group, given the site's shares."""

    @abstractmethod
    def own_parts(self) -> ModelParts:
        """What the method stores, beside the fields above."""

    @property
    def mean_joint(self) -> Joint:
        """The average site's joint shares, if the model's estimates have any."""
        return {}

    def was_trained_on(self, site: str) -> bool:
        return hash64(site.encode()) in self._training_sites

    def is_blind_to(self, site: str) -> bool:
        """Whether `predict_shares` owes nothing to the site's own label."""
        return not (self.was_trained_on(site) or hash64(site.encode()) in self._tuning_sites)

    def predict_shares(self, sites: Sequence[Site]) -> Shares:
        return self._read(sites)[0]

    def predict(
        self, sites: Sequence[Site], explain: bool = False, whole: Sequence[str | None] = ()
    ) -> list[Estimate]:
        """One estimate for each site, in order.

        `whole` names the sites that are asked about as a whole, whose own labels therefore apply.
        """
        text, found_in_text = self._read(sites)
        is_read = np.array([status is Status.OK for status in text.statuses], bool)
        tables, visitors = self._figures(text, is_read, whole)
        describe, familiar = found_in_text.describe, found_in_text.familiar.tolist()
        final = np.reshape(tables["shares"], text.shares.shape)[text.word_counts >= MIN_WORDS]
        descriptions = compress(describe(final), familiar) if describe else repeat(Description())
        estimates = []
        for row, (site, status) in enumerate(zip(sites, text.statuses, strict=True)):
            words, sample, has_text = int(text.word_counts[row]), visitors[row], status is Status.OK
            found: dict[str, Any] = {"words": words}
            if has_text or sample >= MEASURED_VISITORS:
                found |= {name: self._by_group(table[row]) for name, table in tables.items()}
                found["basis"] = _basis(words, sample)
                status = Status.OK
            if has_text:
                found |= next(descriptions)._asdict() | {"is_foreign": bool(text.foreign[row])}
                if explain and isinstance(site, SiteTerms):
                    found["evidence"] = self._by_group(self.explain(site, text.shares[row]))
            known = self.was_trained_on(site.site)
            estimates.append(Estimate(site.site, status, len(site), known, **found))
        return estimates

    def to_bytes(self) -> bytes:
        """A zip of JSON and arrays. The same model always gives the same bytes."""
        parts = self.parts()
        return pack("model", parts.header, parts.arrays)

    def parts(self) -> ModelParts:
        header = {"method": self.method, "groups": self.groups, "pruner": self.pruner}
        arrays = {"training_mean": self.training_mean, "trained_on": self.trained_on}
        if len(self.tuned_on):
            arrays["tuned_on"] = self.tuned_on
        if self.spread is not None:
            arrays["spread"] = self.spread
        parts = ModelParts(header | {"terms_version": TOKENIZER_VERSION}, arrays) | self.own_parts()
        return parts | self.measured.parts() if self.measured else parts

    def _read(self, sites: Sequence[Site]) -> tuple[Shares, TextShares]:
        """For every site, and for those that have some words."""
        word_counts = np.array([site.word_count for site in sites], np.int64)
        rows = np.flatnonzero(word_counts >= MIN_WORDS)
        found = self.shares_of([sites[row] for row in rows.tolist()])
        familiar, shares = found.familiar, np.tile(self.training_mean, (len(sites), 1))
        shares[rows[familiar]] = found.shares[familiar]
        statuses = [Status.TOO_LITTLE_TEXT] * len(sites)
        for row, is_familiar in zip(rows.tolist(), familiar.tolist(), strict=True):
            statuses[row] = Status.OK if is_familiar else Status.UNFAMILIAR_TEXT
        foreign = np.zeros(len(sites), bool)
        foreign[rows[familiar]] = found.foreign[familiar]
        return Shares(shares, statuses, word_counts, foreign), found

    def _figures(
        self, text: Shares, is_read: NDArray[np.bool_], whole: Sequence[str | None]
    ) -> tuple[dict[str, list[list[float]]], list[float]]:
        """Estimate's figures as (sites, groups) tables, and the visitors behind each own label."""
        shares, mean, tables = text.shares, self.training_mean, {}
        visitors = np.zeros_like(shares)
        if self.spread is not None:
            variance = text_variance(text.word_counts * is_read, self.spread)
            variance[text.foreign] *= FOREIGN_VARIANCE
            if self.measured and whole:
                shares, variance, visitors = self.measured.blend(whole, shares, variance)
            half = half_widths(shares, variance)
            tables = {"low": (shares - half).clip(min=0), "high": (shares + half).clip(max=1)}
        index = np.divide(100 * shares, mean, out=np.full_like(shares, 100), where=mean > 0)
        tables |= {"shares": shares, "index": index}
        return {name: t.tolist() for name, t in tables.items()}, visitors.max(axis=1).tolist()

    @cached_property
    def _training_sites(self) -> frozenset[int]:
        return frozenset(self.trained_on.tolist())

    @cached_property
    def _tuning_sites(self) -> frozenset[int]:
        return frozenset(self.tuned_on.tolist())

    def _by_group(self, values: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.groups, values, strict=True))


def read_common_fields(parts: ModelParts) -> dict[str, Any]:
    """The fields of AudienceModel, as a method's reader passes them on."""
    groups = parts.header["groups"]
    if not isinstance(groups, list) or not 2 <= len(groups) <= MAX_STORED_GROUPS:
        raise ValueError(f"it must list 2 to {MAX_STORED_GROUPS} groups")
    if not all(isinstance(g, str) and ":" in g for g in groups) or len(set(groups)) < len(groups):
        raise ValueError("its groups are not distinct names of the form attribute:group")
    mean = parts.numbers("training_mean", (len(groups),), at_least=0)
    if not all(abs(mean[at].sum() - 1) < 0.05 for at in attribute_columns(groups).values()):
        raise ValueError("its training mean is not a distribution")
    has_spread = "spread" in parts.arrays
    return {
        "groups": tuple(groups),
        "training_mean": mean,
        "trained_on": parts.hashes("trained_on"),
        "tuned_on": parts.hashes("tuned_on") if "tuned_on" in parts.arrays else hashed_names([]),
        "pruner": parts.choice("pruner", Pruner),
        "spread": parts.numbers("spread", (2, len(groups)), 0) if has_spread else None,
        "measured": MeasuredSites.read(parts) if "measured_names" in parts.arrays else None,
    }


def hashed_names(sites: Iterable[str]) -> NDArray[np.int64]:
    return np.unique(np.array([hash64(site.encode()) for site in sites], np.int64))


def _basis(words: int, visitors: float) -> Basis:
    if visitors >= MEASURED_VISITORS:
        return Basis.MEASURED
    return Basis.PAGES if words >= THIN_WORDS else Basis.FEW_WORDS
