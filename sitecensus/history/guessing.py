"""Gender and age: from a trained person model, from the shipped one, or from a site model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sitecensus.history.home import Stored
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.history.methods import METHODS
from sitecensus.pipeline.history.page_texts import with_site_texts, with_texts
from sitecensus.pipeline.history.panel import browsing_of
from sitecensus.pipeline.history.person_model import Guess
from sitecensus.pipeline.history.person_starter import GROUPS, load_person_starter
from sitecensus.pipeline.history.placing import Placed, place
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.screening import screen
from sitecensus.pipeline.history.site_audiences import guess_from_sites, reported_groups

if TYPE_CHECKING:
    from sitecensus.api.models import ModelChoice
    from sitecensus.pipeline.predictor import NamedModel


@dataclass(frozen=True)
class Basis:
    """What made the guesses."""

    groups: tuple[str, ...]
    description: str
    """A sentence or two to show beside them."""


def site_model(choice: "ModelChoice", method: str | None) -> "NamedModel | None":
    """The site model that was asked for, which must know gender or age."""
    if choice is None:
        return None
    if method:
        raise InputError(str(choice), "name either a site model or a person method, not both")
    from sitecensus.api.models import choose_model

    named = choose_model(choice)
    if not reported_groups(named.model):
        raise InputError(str(choice), "knows neither gender nor age, so it cannot guess them")
    return named


def guess(
    histories: Sequence[Sequence[Page]],
    stored: Stored,
    named: "NamedModel | None",
    placed: Placed | None = None,
) -> tuple[list[Guess], Basis]:
    """A guess a history. `placed` is a lone history's, whose guess then always has its reasons."""
    texts, trained = stored.texts, stored.person_model
    if trained and not named:
        browsing = browsing_of(histories, texts, trained.reads_pages)
        guesses = trained.predict(browsing)
        if placed and guesses[0].shares:
            reasons = trained.reasons(browsing, set(placed.site_names.values()))
            guesses = [replace(guesses[0], reasons=reasons)]
        caveat = "" if METHODS[trained.method].is_calibrated else " Its outputs are not calibrated."
        origin = f"From the {trained.method!r} person model, trained on {trained.people:,} people."
        return guesses, Basis(trained.groups, origin + caveat)
    every = (with_site_texts(with_texts(own, texts.by_url), texts) for own in histories)
    placements = [placed] if placed else map(_place_for_table if named else place, every)
    if named:
        origin = (
            f"A rough, uncalibrated estimate from the audiences that site model {named.version} "
            "predicts for the visited sites, in that model's age bands."
        )
        guesses = guess_from_sites(placements, named.model, texts.by_site)
        return guesses, Basis(reported_groups(named.model), origin)
    origin = (
        "From the built-in person model, which weighs who visits these sites and who reads about "
        "these subjects. It was calibrated on US adults in 2022."
    )
    return list(map(load_person_starter().guess, placements)), Basis(GROUPS, origin)


def _place_for_table(history: Sequence[Page]) -> Placed:
    """`predict` writes no report, so a site model may read every page that is not withheld."""
    return place(history)._replace(pages=[one.page for one in screen(history)])
