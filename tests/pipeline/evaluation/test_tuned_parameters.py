from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitecensus.pipeline.evaluation.cross_validation import CrossValidation
from sitecensus.pipeline.evaluation.tuned_parameters import (
    Choice,
    Tuning,
    hashed,
    plan_fits,
    search_starts,
)
from tests.planted import planted

SITES, LABELS = planted(12, 1)
LABELS = replace(LABELS, folds=np.arange(12) % 3)
PROTOCOLS = st.sampled_from(["usual", "paper"])
# For each site its fold, or -1 where it has no label.
FOLDS = st.lists(st.integers(-1, 3), min_size=12, max_size=12).filter(
    lambda folds: len(set(folds) - {-1}) > 1
)


def validation(folds=LABELS.folds, protocol="usual", sites=SITES):
    rows = np.flatnonzero(np.array(folds) >= 0)
    labels = replace(LABELS, folds=np.array(folds)).take(rows)
    return CrossValidation([sites[row] for row in rows], labels, protocol)


def tuned(on, name="cost", earlier=()):
    """Each search chooses a value that names it."""
    starts = search_starts(on.labels, on.protocol, earlier)
    choices = {fold: Choice({name: f"{fold}"}, each.seen) for fold, each in starts.items()}
    return Tuning.from_bytes(Tuning(choices, {name: "untuned"}).to_bytes())


def values(on, tunings, name="cost"):
    fits = plan_fits(on, tunings)[1:]
    return {row: fit.parameters.get(name, "None") for fit in fits for row in fit.tested}


def had_a_say(on, value):
    if value == "untuned":
        return set()
    return set(on.training(None if value == "None" else int(value))[1].sites)


@given(FOLDS, PROTOCOLS, FOLDS, PROTOCOLS)
def test_every_site_is_scored_once_a_fold_and_never_with_its_own_choice(then, how, now, protocol):
    before, after = validation(then, how), validation(now, protocol)
    final, *fits = plan_fits(after, [tuned(before)])
    assert final == (None, {}, None)
    for fold, split in after.splits.items():
        assert sorted(r for fit in fits if fit.fold == fold for r in fit.tested) == list(split.test)
    for fit in fits:
        value, sites = fit.parameters.get("cost", "None"), after.labels.take(fit.tested).sites
        assert had_a_say(before, value).isdisjoint(sites)
        assert value != "untuned"
        assert value == "None" or set(sites) <= set(before.labels.sites)


@pytest.mark.parametrize("protocol", ["usual", "paper"])
def test_unchanged_data_repeats_the_fits_of_the_tuning(protocol):
    same = validation(protocol=protocol)
    assert plan_fits(same, [tuned(same)])[1:] == [
        (fold, {"cost": f"{fold}"}, split.test.tolist()) for fold, split in same.splits.items()
    ]


def test_copies_share_a_choice_that_saw_none_of_them():
    tuning = tuned(validation([*LABELS.folds[:11], -1]))
    # The new last site copies the third, and the first two have become copies of each other.
    sites = [SITES[0], SITES[0], *SITES[2:11], SITES[2]]
    found = values(validation([0, 0, *LABELS.folds[2:]], sites=sites), [tuning])
    assert [found[row] for row in (0, 1, 2, 11)] == ["untuned", "untuned", "2", "2"]


def test_only_winning_values_that_were_set_are_replaced():
    seen = frozenset([1])
    choices = {None: Choice({"a": 1, "b": 2}, seen), 0: Choice({"a": 3, "b": 4}, frozenset())}
    tuning = Tuning(choices, {"a": 0, "b": 2})
    # b is the default and the winner, which is no reason to touch a run of defaults.
    assert tuning.in_use({"a": 0, "b": 2}, []) is None
    assert tuning.in_use({"a": 9, "b": 2}, ["a"]) is None
    assert tuning.in_use({"a": 1, "b": 2}, ["a"]) == tuning
    assert tuning.in_use({"a": 1, "b": 9}, ["a", "b"]).choices[0].parameters == {"a": 3}


def test_a_later_tuning_on_other_sites_does_not_hide_an_earlier_one():
    first, second = ([*LABELS.folds[:6], *[-1] * 6], [*[-1] * 6, *LABELS.folds[6:]])
    found = values(validation(), [tuned(validation(first)), tuned(validation(second))])
    assert found == {row: f"{row % 3}" for row in range(12)}


@given(FOLDS, FOLDS)
def test_a_search_that_holds_a_tuned_value_holds_one_that_its_fold_did_not_choose(then, now):
    before, after = validation(then), validation(now)
    starts = search_starts(after.labels, "usual", [tuned(before)])
    assert starts[None] == ({}, hashed(before.labels.sites + after.labels.sites))
    for fold, split in after.splits.items():
        through_held = had_a_say(before, starts[fold].parameters.get("cost", "None"))
        assert through_held.isdisjoint(after.labels.take(split.test).sites)
        assert starts[fold].seen == hashed([*through_held, *after.training(fold)[1].sites])
