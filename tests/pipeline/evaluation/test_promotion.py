from dataclasses import replace

import numpy as np
import pytest

from sitecensus.pipeline.evaluation.metrics import evaluate
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold
from sitecensus.pipeline.evaluation.promotion import Incumbent, decide
from tests.planted import GROUPS, planted

LABELS = planted(40, pages=1)[1]


def predictions(pet, age):
    """These shares of the way from the mean to the truth."""
    mean = np.tile(LABELS.shares.mean(axis=0), (len(LABELS), 1))
    predicted = mean + np.array([pet] * 2 + [age] * 3) * (LABELS.shares - mean)
    return OutOfFold(LABELS, predicted, mean, np.zeros(40, bool), np.full(40, 500))


FAIR = predictions(0.5, 0.5)
OTHER_BANDS = (*GROUPS[:2], "age:low", "age:high")


@pytest.mark.parametrize(
    ("candidate", "incumbent", "promoted", "reason"),
    [
        (FAIR, Incumbent("starter", GROUPS, predictions(0.2, 0.2)), True, "than the starter"),
        (FAIR, Incumbent("starter", ("x:a", "x:b"), None), True, "there was no champion"),
        (
            predictions(0.9, -0.01),
            Incumbent("starter", GROUPS, FAIR),
            False,
            "starter model on age",
        ),
        (predictions(0, 0), Incumbent("starter", GROUPS, None), False, "by more than chance"),
        (FAIR, Incumbent("3", GROUPS, FAIR), True, "no worse than version 3, within 2%"),
        (predictions(0.9, 0.5), Incumbent("3", GROUPS, FAIR), True, "clearly better on pet"),
        (FAIR, Incumbent("3", GROUPS, predictions(0.6, 0.5)), False, "version 3 on pet"),
        (FAIR, Incumbent("3", (*GROUPS, "x:a", "x:b"), FAIR), False, "it has no x"),
        (FAIR, Incumbent("3", OTHER_BANDS, FAIR), False, "other groups for age"),
        (FAIR, Incumbent("3", GROUPS, None), False, "fewer than 20 sites"),
        (FAIR, Incumbent("3", GROUPS, FAIR.take(np.arange(19))), False, "fewer than 20 sites"),
        (FAIR, Incumbent("3", GROUPS, OutOfFold.join([FAIR] * 4)), False, "different protocols"),
    ],
)
def test_the_gate(candidate, incumbent, promoted, reason):
    decision = decide(candidate, evaluate(candidate), incumbent, margin=0.02)
    assert decision.promoted is promoted
    assert reason in decision.reason


def test_earlier_predictions_are_set_beside_todays_labels():
    today = replace(LABELS, shares=LABELS.shares.round(2)).take([7, 3]).with_groups(GROUPS[::-1])
    found = FAIR.against(today)
    assert found.labels.sites == (LABELS.sites[3], LABELS.sites[7])
    np.testing.assert_array_equal(found.labels.shares, today.shares[::-1])
    np.testing.assert_array_equal(found.predicted, FAIR.predicted[[3, 7], ::-1])
