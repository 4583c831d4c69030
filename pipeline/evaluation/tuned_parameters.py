"""Which sites chose a tuned parameter, so that none is ever scored with a value that it chose.

The values that `tune` registers were picked by all its sites. Whenever they are used again, each
of those sites is scored with the values that a search picked without it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sitecensus.pipeline.addresses import hash64
from sitecensus.pipeline.evaluation.cross_validation import CrossValidation, Fold
from sitecensus.pipeline.evaluation.folds import splits
from sitecensus.pipeline.labels import Labels
from sitecensus.pipeline.models.archive import pack, unpacked
from sitecensus.pipeline.models.inner_folds import content_groups
from sitecensus.pipeline.models.model import Site
from sitecensus.pipeline.models.search_space import Value
from sitecensus.pipeline.training_options import Protocol

_KIND = "tuning"


class Choice(NamedTuple):
    parameters: dict[str, Value]
    seen: frozenset[int]
    """The hashed names of the sites whose labels had a say in it."""


class Fit(NamedTuple):
    """One model of a run."""

    fold: Fold
    parameters: dict[str, Value]
    """Those that differ from the run's own."""
    tested: list[int] | None = None
    """The rows of the fold that it predicts. None for all."""


@dataclass(frozen=True)
class Tuning:
    """What one run of `tune` chose: without each fold, and under None with all sites."""

    choices: Mapping[Fold, Choice]
    untuned: dict[str, Value]
    """The values that the searches started from."""

    @property
    def winner(self) -> Choice:
        return self.choices[None]

    def in_use(self, parameters: Mapping[str, Value], stated: Collection[str]) -> "Tuning | None":
        """Cut down to the winning values among `parameters`, if a person or schedule set any."""
        won = self.winner.parameters
        names = [name for name in won if parameters.get(name) == won[name]]
        if not any(name in stated for name in names):
            return None
        choices = {
            fold: Choice({name: chosen[name] for name in names}, seen)
            for fold, (chosen, seen) in self.choices.items()
        }
        return Tuning(choices, {name: self.untuned[name] for name in names})

    def to_bytes(self) -> bytes:
        chosen = [(fold, choice.parameters) for fold, choice in self.choices.items()]
        seen = {str(f): np.array(sorted(c.seen), np.int64) for f, c in self.choices.items()}
        return pack(_KIND, {"choices": chosen, "untuned": self.untuned}, seen)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tuning":
        with unpacked(_KIND, data) as (header, seen):
            choices = {
                fold: Choice(parameters, frozenset(seen[str(fold)].tolist()))
                for fold, parameters in header["choices"]
            }
            return cls(choices, header["untuned"])


def tunings_in_use(
    tunings: Sequence[Tuning], parameters: Mapping[str, Value], stated: Collection[str]
) -> list[Tuning]:
    """Those that chose any of these values, each cut down to them.

    Searches often agree by chance on a choice such as `use_starter`. So where a whole winner
    accounts for the values, a tuning that shares only part of its own winner did not choose them.
    """
    found = [(cut, cut == each) for each in tunings if (cut := each.in_use(parameters, stated))]
    explained = {name for cut, is_whole in found if is_whole for name in cut.winner.parameters}
    return [cut for cut, is_whole in found if is_whole or cut.winner.parameters.keys() - explained]


def hashed(sites: Sequence[str]) -> frozenset[int]:
    return frozenset(hash64(site.encode()) for site in sites)


def search_starts(
    labels: Labels, protocol: Protocol, earlier: Sequence[Tuning]
) -> dict[Fold, Choice]:
    """For each search of a new tuning, what replaces tuned values that it holds, and who has a say.

    A held value would otherwise let a fold's test sites into its search.
    """
    before = frozenset[int]().union(*(each.winner.seen for each in earlier))
    starts: dict[Fold, Choice] = {None: Choice({}, hashed(labels.sites) | before)}
    for fold, (train, test) in splits(labels, protocol).items():
        choices = _blind_choices(earlier, hashed(labels.take(test).sites), fold)
        seen = hashed(labels.take(train).sites).union(*(each.seen for each in choices))
        starts[fold] = Choice(_changes(earlier, choices), seen)
    return starts


def plan_fits(validation: CrossValidation[Site], tunings: Sequence[Tuning]) -> list[Fit]:
    """The final fit, then a fit for each fold and each set of values that its sites need."""
    # A copy of a site that had a say is as good as the site itself.
    content, copies = content_groups(validation.sites).tolist(), dict[int, list[str]]()
    for group, site in zip(content, validation.labels.sites, strict=True):
        copies.setdefault(group, []).append(site)
    names = {group: hashed(sites) for group, sites in copies.items()}
    fits = [Fit(None, {})]
    for fold, split in validation.splits.items():
        rows: dict[tuple[tuple[str, Value], ...], list[int]] = {}
        for row in split.test.tolist():
            changes = _changes(tunings, _blind_choices(tunings, names[content[row]], fold))
            rows.setdefault(tuple(sorted(changes.items())), []).append(row)
        fits += [Fit(fold, dict(changes), tested) for changes, tested in rows.items()]
    return fits


def _blind_choices(tunings: Sequence[Tuning], sites: frozenset[int], fold: int) -> list[Choice]:
    """From each tuning, a choice in which none of these sites had a say.

    Its winner if that will do. Otherwise the search without this fold comes first, so that
    unchanged data gives the errors that `tune` reported.
    """
    found = []
    for tuning in tunings:
        order = sorted(tuning.choices, key=lambda each: (each is not None, each != fold))
        blind = (c for each in order if (c := tuning.choices[each]).seen.isdisjoint(sites))
        found.append(next(blind, Choice(tuning.untuned, frozenset())))
    return found


def _changes(tunings: Sequence[Tuning], choices: Sequence[Choice]) -> dict[str, Value]:
    """The values that differ from the winners'. Where two tunings won alike, the newer rules."""
    values, won = dict[str, Value](), dict[str, Value]()
    for tuning, choice in zip(tunings, choices, strict=True):
        won |= tuning.winner.parameters
        if choice is not tuning.winner:
            values |= choice.parameters
    return {name: value for name, value in values.items() if value != won[name]}
