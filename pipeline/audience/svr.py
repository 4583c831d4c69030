"""The paper's first level: linear epsilon-SVRs on pages that inherit their site's label."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVR

from pipeline.audience.archive import pack, unpacked
from pipeline.audience.familiarity import Familiarity
from pipeline.audience.features import Level, PaperFeatures
from pipeline.audience.folds import content_groups, inner_folds
from pipeline.audience.inlinks import Weighting
from pipeline.audience.model_file import page_vector_arrays, read_page_vectors
from pipeline.audience.shares import Floats
from pipeline.audience.training_set import labelled, usable
from pipeline.labels import Labels, attribute_columns
from pipeline.text.site_terms import SiteTerms
from pipeline.text.vectors import FeatureSet, PageVectors

# About 220,000 pages and 1.5 GB a fit. More pages are dealt into parts whose models are averaged.
MAX_FIT_ENTRIES = 40_000_000
_TOLERANCE = 0.01
_ALL = -1

# liblinear shuffles with one random generator a process, so fits in two threads would not repeat.
_liblinear = threading.Lock()


@dataclass(frozen=True)
class SVROptions:
    features: FeatureSet = "T"
    level: Level = "page"
    coupled: bool = True
    """Whether to fit the five inner models that W needs."""
    cost: float = 0.1
    epsilon: float = 0.01
    seed: int = 0


@dataclass(frozen=True, eq=False)
class PageSVRs:
    """Fitted SVRs, before any choice of page weights."""

    vectors: PageVectors
    level: Level
    familiarity: Familiarity
    weights: NDArray[np.float32]
    """(features, groups). For a coupled attribute, the mean of the inner models."""
    intercept: Floats
    inner_predictions: Floats
    """(training pages, groups), each from the inner model that left its site out.

    One row a site at site level. NaN for the groups of an attribute that is not coupled.
    """

    def predict_pages(self, site: SiteTerms) -> Floats:
        """(pages, groups), before W and clipping."""
        scores: Floats = self.vectors.of_pages(site) @ self.weights + self.intercept
        return scores

    def to_bytes(self) -> bytes:
        header = {"features": self.vectors.features, "level": self.level}
        arrays = {"weights": self.weights, "intercept": self.intercept}
        arrays |= {"inner": self.inner_predictions, "common": self.familiarity.common}
        floor = {"familiar_share": self.familiarity.floor_share}
        return pack("set of SVRs", header | floor, arrays | page_vector_arrays(self.vectors))

    @classmethod
    def from_bytes(cls, data: bytes) -> "PageSVRs":
        with unpacked("set of SVRs", data) as (header, arrays):
            familiarity = Familiarity(arrays["common"], header["familiar_share"])
            fitted = arrays["weights"], arrays["intercept"], arrays["inner"]
            return cls(read_page_vectors(header, arrays), header["level"], familiarity, *fitted)


class _Fit(NamedTuple):
    """One attribute's SVRs on the sites outside one inner fold, or on all of them."""

    columns: list[int]
    left_out: int
    sites: NDArray[np.bool_]


def fit_svrs(
    sites: Sequence[SiteTerms], labels: Labels, options: SVROptions | None = None
) -> PageSVRs:
    """Fit on training sites alone. `sites[i]` belongs to row i of `labels`."""
    options = options or SVROptions()
    sites, labels = usable(sites, labels)
    vectors = PageVectors.fit(sites, options.features)
    folds = inner_folds(labels.sites, content_groups(sites))
    fits = list(_plan(labels, folds, options.coupled))
    entries = sum(len(site.text.columns) for site in sites) if options.level == "page" else 1
    parts = -(-entries // MAX_FIT_ENTRIES)

    # Each fit's weights, with the intercept as a last row.
    solved = [np.zeros((vectors.width + 1, len(fit.columns)), np.float32) for fit in fits]
    for part in range(parts):
        X, owners = _instances(sites, vectors, options.level, slice(part, None, parts))
        for fit, total in zip(fits, solved, strict=True):
            rows = np.flatnonzero(fit.sites[owners]) if fit.sites[owners].any() else None
            mean = labels.shares[fit.sites][:, fit.columns].mean(axis=0)
            total[-1] += mean / parts
            if rows is not None:
                targets = labels.shares[owners[rows]][:, fit.columns] - mean
                total += _solve(X[rows], targets, options, parts) / parts

    weights = np.zeros((vectors.width + 1, len(labels.groups)), np.float32)
    for fit, total in zip(fits, solved, strict=True):
        weights[:, fit.columns] += total / sum(other.columns == fit.columns for other in fits)
    inner = []
    for site, fold in zip(sites, folds, strict=True):
        X = _rows_of(site, vectors, options.level)
        inner.append(np.full((X.shape[0], len(labels.groups)), np.nan))
        for fit, total in zip(fits, solved, strict=True):
            if fit.left_out == fold:
                inner[-1][:, fit.columns] = X @ total[:-1] + total[-1]
    fitted = weights[:-1], weights[-1].astype(float), np.concatenate(inner)
    return PageSVRs(vectors, options.level, Familiarity.fit(sites), *fitted)


def _plan(labels: Labels, folds: NDArray[np.intp], coupled: bool) -> Iterator[_Fit]:
    for columns in attribute_columns(labels.groups).values():
        known = labelled(labels, columns)
        inner = np.unique(folds[known]).tolist()
        if coupled and len(columns) > 2 and len(inner) > 1:
            yield from (_Fit(columns, fold, known & (folds != fold)) for fold in inner)
        else:
            yield _Fit(columns, _ALL, known)


def _rows_of(site: SiteTerms, vectors: PageVectors, level: Level) -> sparse.csr_array:
    if level == "page":
        return vectors.of_pages(site)
    rows, values, _ = PaperFeatures(vectors, level, Weighting()).vector(site)
    entries = (values, rows.astype(np.int32), np.array([0, len(rows)], np.int32))
    return sparse.csr_array(entries, shape=(1, vectors.width))


def _instances(
    sites: Sequence[SiteTerms], vectors: PageVectors, level: Level, part: slice
) -> tuple[sparse.csr_array, NDArray[np.intp]]:
    """A part of the training instances, taken across all sites, and the site of each."""
    blocks, dealt = [], 0
    for site in sites:
        rows = _rows_of(site, vectors, level)
        blocks.append(rows[(part.start - dealt) % part.step :: part.step])
        dealt += rows.shape[0]
    owners = np.repeat(np.arange(len(sites)), [block.shape[0] for block in blocks])
    return sparse.vstack(blocks, format="csr"), owners


def _solve(X: sparse.csr_array, targets: Floats, options: SVROptions, parts: int) -> Floats:
    """(features + 1, groups) for centred targets. One SVR serves both groups of a pair."""
    X, is_pair = X.astype(float), targets.shape[1] == 2
    # A part has fewer pages to outweigh the penalty, so each counts for more.
    cost = options.cost * parts
    svr = LinearSVR(C=cost, epsilon=options.epsilon, tol=_TOLERANCE, random_state=options.seed)
    solved = []
    for target in targets.T[: 1 if is_pair else None]:
        with _liblinear:
            svr.fit(X, target)
        solved.append(np.append(svr.coef_, svr.intercept_))
    return np.column_stack([solved[0], -solved[0]] if is_pair else solved)
