"""The one gate: whether a new model should become its line's champion."""

from dataclasses import dataclass

from sitecensus.pipeline.evaluation.metrics import Comparison, Evaluation, compare
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold, shared_groups
from sitecensus.pipeline.labels import attribute_columns
from sitecensus.pipeline.lines import STARTER

MIN_SHARED_SITES = 20


@dataclass(frozen=True)
class Decision:
    promoted: bool
    reason: str


@dataclass(frozen=True)
class Incumbent:
    """What answers for the line now: its champion, or the starter if it has none."""

    version: str
    groups: tuple[str, ...]
    out_of_fold: OutOfFold | None
    """Its predictions beside today's labels, each made without that site's label."""


def decide(
    candidate: OutOfFold, evaluation: Evaluation, incumbent: Incumbent, margin: float
) -> Decision:
    """`margin` is how much higher a pooled RMSE may be, as a share of the one it is set against."""
    if worse := _worse(evaluation.attributes, margin):
        return Decision(False, f"it is worse than the training mean on {worse}")
    if not any(errors.gain_low > 0 for errors in evaluation.attributes.values()):
        return Decision(False, "it does not beat the training mean by more than chance could")

    is_starter = incumbent.version == STARTER
    rival = "the starter model" if is_starter else f"version {incumbent.version}"
    paired = compare(candidate, incumbent.out_of_fold) if incumbent.out_of_fold else {}
    if not is_starter and (obstacle := _obstacle(candidate, evaluation, incumbent, paired)):
        return Decision(False, f"it cannot stand in for {rival} unasked, since {obstacle}")
    if worse := _worse(paired, margin):
        return Decision(False, f"it is worse than {rival} on {worse}")
    if not paired:
        return Decision(True, "it beats the training mean, and there was no champion")
    reason = f"it is no worse than {rival}, within {margin:.0%}"
    if better := " and ".join(name for name, errors in paired.items() if errors.gain_low > 0):
        reason = f"it is no worse than {rival} on any attribute, and clearly better on {better}"
    return Decision(True, reason)


def _worse(comparisons: dict[str, Comparison], margin: float) -> str:
    return " and ".join(
        f"{name} (RMSE {errors.model.pooled_rmse:.2f} against {errors.baseline.pooled_rmse:.2f})"
        for name, errors in comparisons.items()
        if errors.model.pooled_rmse > errors.baseline.pooled_rmse * (1 + margin)
    )


def _obstacle(
    candidate: OutOfFold, evaluation: Evaluation, champion: Incumbent, paired: dict[str, Comparison]
) -> str | None:
    attributes = attribute_columns(champion.groups)
    if lost := attributes.keys() - attribute_columns(candidate.labels.groups).keys():
        return f"it has no {' or '.join(sorted(lost))}"
    alike = attribute_columns(shared_groups(champion.groups, candidate.labels.groups))
    if other := attributes.keys() - alike.keys():
        return f"it has other groups for {' and '.join(sorted(other))}"
    for name in attributes:
        scored = evaluation.attributes[name].sites if name in evaluation.attributes else 2
        enough = min(MIN_SHARED_SITES, scored)
        if name not in paired or paired[name].sites < enough:
            return f"the two can be compared on the {name} of fewer than {enough} sites"
    if champion.out_of_fold and _repeats_sites(candidate) != _repeats_sites(champion.out_of_fold):
        return "the two were cross-validated under different protocols"
    return None


def _repeats_sites(out_of_fold: OutOfFold) -> bool:
    """The paper's protocol trains on a fifth of the sites, and so predicts each several times."""
    return len(out_of_fold) > len(set(out_of_fold.labels.sites))
