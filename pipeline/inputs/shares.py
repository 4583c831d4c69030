"""Turning one attribute's fractions, percentages or counts into distributions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Whole numbers that mostly sum to about 100 are faulty percentages sooner than counts.
_ABOUT_100 = (85, 115)
# Sites differ in size. Sums this alike are indices, or percentages with some groups left out.
_ALIKE_SITES, _ALIKE_RATIO = 5, 1.5
# However few the sites, indices give themselves away by a mean of about 100 on each.
_MEAN_INDEX = (75, 130)


class NotSharesError(ValueError):
    """These sites' figures cannot be a distribution. The cause describes the first."""

    def __init__(self, sites: list[int], cause: str) -> None:
        super().__init__(sites, cause)
        self.sites, self.cause = sites, cause


@dataclass(frozen=True)
class Figures:
    """What a table says of one attribute, or of several jointly."""

    values: Floats
    """(sites, groups). NaN where missing."""
    left_blank: Mask
    """(sites, groups). The missing values that have a cell, unlike a long table's absent rows."""
    is_percent: Mask
    """(sites,). Written with a percent sign. One in a column's name says less: 45% is 0.45."""
    is_count: bool | None
    """None where no name or sign says."""
    visitors: Floats
    """(sites,). NaN where unknown."""
    beside_shares: bool
    """Another attribute of the same table came as shares."""


class Distributions(NamedTuple):
    shares: Floats
    """(sites, groups), with a second column if only one group was given. NaN where unknown."""
    counted: Floats
    """(sites,). The people counted; NaN where the figures were not counts."""


def rounding_tolerance(groups: int) -> float:
    """How far from 1 shares may sum: half a point for each, and two points at least."""
    return max(0.02, 0.005 * groups) + 1e-9


def to_distributions(figures: Figures) -> Distributions:
    """Scale the figures and fill in the second of two shares. Raises NotSharesError."""
    values = figures.values
    given = np.count_nonzero(~np.isnan(values), axis=1) > 0
    is_count = _are_counts(figures, given) if figures.is_count is None else figures.is_count
    if values.shape[1] == 1:
        values = np.column_stack([values, np.full(len(values), np.nan)])
    missing, totals = np.isnan(values), np.nansum(values, axis=1)
    is_half = missing.sum(axis=1) == 1 if values.shape[1] == 2 else np.zeros_like(given)
    wholes = figures.visitors if is_count else _scales(figures, given, is_half)
    slack = rounding_tolerance(values.shape[1])
    is_whole = np.abs(totals - wholes) <= slack * wholes
    if is_count:
        _refuse(totals > wholes * (1 + slack), "counts sum to {:g}, above the visitors", totals)
        is_half &= ~np.isnan(wholes)
        has_gap = figures.left_blank.any(axis=1) | (figures.values.shape[1] == 1)
        cause = "a count is missing: write 0, or give a 'visitors' column"
        _refuse(given & has_gap & ~is_whole & ~is_half, cause)
    else:
        _refuse(is_half & (totals > wholes), "{:g} is more than the whole audience", totals)
        cause = "shares sum to {:g}, not to 1 or 100"
        if figures.is_count is None and (totals % 1 == 0).all():
            cause += " (if they are counts, add 'count' to the column names)"
        _refuse(given & ~is_half & ~is_whole, cause, totals)
    rest = np.where(is_half, np.maximum(wholes - totals, 0), 0)
    filled = np.where(missing, rest[:, None], values)
    counted = np.where(is_count & (totals + rest > 0), totals + rest, np.nan)
    return Distributions(rescaled(filled), counted)


def rescaled(values: Floats) -> Floats:
    """Rows that sum to 1, or NaN where they hold nothing."""
    totals = values.sum(axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, np.nan)


def _are_counts(figures: Figures, given: Mask) -> bool:
    """Judged over all sites, so that one faulty row of percentages is not taken for counts."""
    if (figures.values % 1 > 0).any() or np.nanmax(figures.values) <= 1:
        return False
    has_sum = np.count_nonzero(~np.isnan(figures.values), axis=1) > 1
    telling = has_sum if has_sum.any() else given
    totals, visitors = np.nansum(figures.values[telling], axis=1), figures.visitors[telling]
    if not has_sum.any():
        if np.median(totals) > 100:
            return True
        if (totals <= visitors).all() and totals.sum() > 0.05 * visitors.sum():
            _refuse(given, "these may be percentages or counts: add '%' or 'count' to the name")
        return False
    if (totals == visitors).all():
        return True
    about_100 = (totals >= _ABOUT_100[0]) & (totals <= _ABOUT_100[1])
    are_alike = len(totals) >= _ALIKE_SITES and totals.max() < _ALIKE_RATIO * totals.min()
    means = np.nanmean(figures.values[telling], axis=1)
    like_indices = ((means >= _MEAN_INDEX[0]) & (means <= _MEAN_INDEX[1])).all()
    far_below_visitors = totals < visitors / 2
    like_shares = np.mean(about_100 | (totals == 1) | far_below_visitors) >= 0.5
    return not (like_shares or like_indices or are_alike or figures.beside_shares)


def _scales(figures: Figures, given: Mask, is_half: Mask) -> Floats:
    """1 or 100 for each site. A lone share, which has no sum to tell by, follows the others."""
    totals = np.nansum(figures.values, axis=1)
    telling = totals[given & (totals > 0)]
    usually_percent = len(telling) > 0 and np.median(telling) > 1.5
    is_percent = np.where(is_half, usually_percent, totals > 10)
    return np.where(is_percent | figures.is_percent, 100.0, 1.0)


def _refuse(faulty: Mask, cause: str, details: Floats | None = None) -> None:
    if sites := np.flatnonzero(faulty).tolist():
        raise NotSharesError(sites, cause if details is None else cause.format(details[sites[0]]))
