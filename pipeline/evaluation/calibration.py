"""Interval widths, learnt from out-of-fold errors."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar

from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold
from sitecensus.pipeline.labels import attribute_columns
from sitecensus.pipeline.models.intervals import (
    COVERAGE,
    THIN_WORDS,
    Z,
    draw_variance,
    half_widths,
    text_variance,
    thinness,
)
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.models.shares import Floats

# As multiples of one visitor's variance: from a few tenths of a point to no knowledge at all.
_NARROWEST, _WIDEST = 1e-5, 1.0
_MIN_SITES = 5
# Thin and full sites get a width each where there are this many of both.
_MIN_SITES_OF_A_KIND = 20
# However the errors fall, a site with no text is this much less certain than one with plenty.
_MIN_THIN_RATIO = 0.25
_ROUNDS = 4


class _Errors(NamedTuple):
    """One attribute's, in units of one visitor's variance."""

    squares: Floats
    """(sites, groups)."""
    noise: Floats
    """(sites, 1). The sampling variance of each label."""
    thinness: Floats
    """(sites, 1)."""

    def take(self, rows: NDArray[np.bool_]) -> "_Errors":
        return _Errors(*(each[rows] for each in self))


def calibrate(model: AudienceModel, out_of_fold: OutOfFold) -> AudienceModel:
    """The model fitted on all sites, with intervals from its method's cross-validation."""
    if out_of_fold.labels.groups != model.groups:
        raise ValueError("The out-of-fold predictions are for other groups than the model's.")
    return replace(model, spread=fit_spread(out_of_fold))


def fit_spread(out_of_fold: OutOfFold) -> Floats:
    """(2, groups), as `intervals.text_variance` takes it."""
    found = out_of_fold.take(~out_of_fold.declined)
    actual, words = found.labels.shares, found.word_counts
    spread = np.full((2, actual.shape[1]), _WIDEST)
    for columns in attribute_columns(found.labels.groups).values():
        rows = ~np.isnan(actual[:, columns[0]])
        if rows.sum() >= _MIN_SITES:
            errors, of_mean = (
                _Errors(
                    ((shares - actual) ** 2 / draw_variance(shares))[:, columns],
                    _noise(found),
                    thinness(words)[:, None],
                ).take(rows)
                for shares in (found.predicted, found.baseline)
            )
            spread[:, columns] = _fit(errors, of_mean, words[rows] < THIN_WORDS)
    return spread


def covered(out_of_fold: OutOfFold, spread: Floats) -> Floats:
    """(rows, groups): 1 where a label is inside its interval, widened by its own sampling noise.

    NaN where there is no label or no prediction.
    """
    shares = out_of_fold.predicted
    half = half_widths(shares, text_variance(out_of_fold.word_counts, spread))
    reach = np.sqrt(half**2 + Z**2 * shares * (1 - shares) * _noise(out_of_fold))
    error = np.abs(shares - out_of_fold.labels.shares)
    return np.where(np.isnan(error) | out_of_fold.declined[:, None], np.nan, error <= reach)


def _noise(out_of_fold: OutOfFold) -> Floats:
    return np.nan_to_num(1 / out_of_fold.labels.visitors)[:, None]


def _fit(errors: _Errors, of_mean: _Errors, is_thin: NDArray[np.bool_]) -> list[list[float]]:
    """The variance for plenty of text, and the addition for none.

    Each end is fitted in turn to the sites near it. Without enough thin sites, no text is taken
    to say no more than the training mean does.
    """
    are_both = min(is_thin.sum(), (~is_thin).sum()) >= _MIN_SITES_OF_A_KIND
    full, thin = (errors.take(~is_thin), errors.take(is_thin)) if are_both else (errors, None)
    plenty = none = _scale(of_mean, np.zeros_like(of_mean.noise), np.ones_like(of_mean.noise))
    for _ in range(_ROUNDS):
        # Sites of a few words say little about plenty, so it is never put far below their own.
        plenty = _scale(full, none * full.thinness, 1 - full.thinness)
        plenty = max(plenty, _scale(full, np.zeros_like(full.noise), np.ones_like(full.noise)) / 3)
        if thin:
            none = _scale(thin, plenty * (1 - thin.thinness), thin.thinness)
        none = max(none, plenty * (1 + _MIN_THIN_RATIO))
    return [[plenty], [none - plenty]]


def _scale(errors: _Errors, fixed: Floats, slope: Floats) -> float:
    """The x for which intervals of the variance fixed + x * slope hold 80% of the labels."""
    squares, noise, _ = errors

    def total(log_x: float) -> Floats:
        return np.asarray(fixed + np.exp(log_x) * slope + noise)

    def deviance(log_x: float) -> float:
        return float(np.mean(np.log(total(log_x)) + squares / total(log_x)))

    low, high = np.log([_NARROWEST, _WIDEST])
    likeliest = minimize_scalar(deviance, bounds=(low, high)).x
    # A label that is mostly sampling noise says little about how wide the interval should be.
    weights = (1 - noise / total(likeliest)).ravel() ** 2
    each, whole = np.ones(squares.shape[1]), weights.sum()

    def excess(log_x: float) -> float:
        inside = squares <= Z**2 * total(log_x)
        return float((inside @ each / len(each) * weights).sum() / whole) - COVERAGE

    # Noisy labels can reach the coverage with no width at all, so the noisier they are, the nearer
    # the result stays to the likelihood's.
    reach = np.log(1.5) * np.mean(total(likeliest) - noise) / max(noise.mean(), 1e-12)
    low, high = max(low, likeliest - reach), min(high, likeliest + reach)
    log_x = low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high)
    return float(np.exp(log_x))
