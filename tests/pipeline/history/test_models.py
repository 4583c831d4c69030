from dataclasses import replace

import numpy as np
import pytest

from sitecensus.pipeline.errors import ModelError, NotEnoughDataError
from sitecensus.pipeline.history import evaluation
from sitecensus.pipeline.history.cleaning import clean
from sitecensus.pipeline.history.network import error_and_gradients, train_network
from sitecensus.pipeline.history.ontology import built_in
from sitecensus.pipeline.history.page_texts import StoredTexts
from sitecensus.pipeline.history.panel import Panel, browsing_of
from sitecensus.pipeline.history.people import People
from sitecensus.pipeline.history.person_model import PersonModel, Recipe
from sitecensus.pipeline.history.records import Entry
from sitecensus.pipeline.inputs.panel import Person
from sitecensus.pipeline.models import archive
from tests.pipeline.history.samples import visits_to, write_panel

NOTHING = StoredTexts({}, {})
ONTOLOGIES = {"best": "interests", "paper": "shopping"}


def browsing(*histories):
    return browsing_of([clean(Entry(*row) for row in h).pages for h in histories], NOTHING, True)


def panel_in(folder, **options):
    people, visits = write_panel(folder, **options)
    panel = Panel.read([people], [visits])
    return browsing_of(panel.histories, NOTHING, panel.has_pages), panel.people


@pytest.fixture(scope="module", params=ONTOLOGIES)
def model(request, tmp_path_factory):
    recipe = Recipe(request.param, built_in(ONTOLOGIES[request.param]))
    return PersonModel.fit(*panel_in(tmp_path_factory.mktemp("panel")), recipe, reads_pages=True)


@pytest.mark.parametrize("hidden", [(20,), (4, 3)])
def test_gradients_match_finite_differences(hidden):
    random = np.random.default_rng(0)
    X, targets = random.normal(size=(9, 35)), np.eye(6)[random.integers(6, size=9)]
    layers = train_network(X, targets, hidden, max_epochs=2).layers
    for layer, gradient in zip(layers, error_and_gradients(layers, X, targets)[1], strict=True):
        for at in np.ndindex(layer.shape):
            errors = []
            for step in (1e-6, -2e-6):
                layer[at] += step
                errors.append(error_and_gradients(layers, X, targets)[0])
            layer[at] += 1e-6
            assert gradient[at] == pytest.approx((errors[0] - errors[1]) / 2e-6, abs=1e-8)


def test_training_stops_at_the_error_asked_for():
    X, targets = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.eye(2)[[0, 1, 1, 0]]
    rough, fine = (train_network(X, targets, target_error=error) for error in (0.05, 0.001))
    assert fine.error <= 0.001 < rough.error <= 0.05
    assert rough.epochs < fine.epochs < 200


def test_a_model_learns_and_carries_over_to_unseen_sites(model):
    unseen = [
        (url.replace(".test", ".example"), *rest) for url, *rest in visits_to("stadium", "arcade")
    ]
    her, him = model.predict(browsing(visits_to("bakery", "garden"), unseen))
    assert min(her.shares["gender:female"], her.shares["age:over 50"]) > 0.8
    assert min(him.shares["gender:male"], him.shares["age:under 30"]) > 0.6
    assert sum(him.shares.values()) == pytest.approx(2)
    assert model.predict(browsing(unseen))[0].shares == pytest.approx(him.shares)


def test_a_history_longer_than_any_in_training_is_no_surer(model):
    def shares(sites):
        rows = visits_to("stadium", "arcade", sites=sites)
        unseen = [(url.replace(".test", ".example"), *rest) for url, *rest in rows]
        return model.predict(browsing(unseen))[0].shares

    assert shares(200) == pytest.approx(shares(20))


def test_reasons_name_only_the_sites_allowed(model):
    someone = browsing(visits_to("bakery", "stadium", sites=2) + visits_to("garden", sites=1))
    reasons = model.reasons(someone, {"bakery0.test", "stadium1.test"})
    assert reasons["gender"]["male"] == ["stadium1.test"]
    assert "garden" not in str(reasons)


def test_a_site_that_the_model_knows_nothing_of_is_no_reason(model):
    someone = browsing([*visits_to("stadium", sites=3), ("https://zzz.example/", "Qwxz", 900)])
    assert "zzz" not in str(model.reasons(someone, {"zzz.example", "stadium0.test"}))


def test_thin_evidence_is_not_enough_to_say(model):
    strange = [(f"https://zzz{n}.example/", "Qwxz", 9) for n in range(9)]
    for history in (visits_to("bakery", sites=2), strange, []):
        (guess,) = model.predict(browsing(history))
        assert (guess.status, guess.shares) == ("not enough to say", {})


def test_the_file_gives_the_same_answers_and_is_checked(model, monkeypatch):
    data, someone = model.to_bytes(), browsing(visits_to("bakery", "arcade"))
    assert PersonModel.from_bytes(data).predict(someone) == model.predict(someone)
    with pytest.raises(ModelError):
        PersonModel.from_bytes(data[:-50])
    monkeypatch.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
    with pytest.raises(ModelError, match="format"):
        PersonModel.from_bytes(data)


def test_no_answer_reaches_its_own_fold(tmp_path):
    seen, people = panel_in(tmp_path, size=40, informative=False)
    people = replace(people, folds=np.arange(40) % 2)
    swapped = np.where(people.folds[:, None] == 0, 1 - people.memberships, people.memberships)
    first, second = (
        evaluation.out_of_fold_model(seen, each, Recipe("best", built_in("interests")))["both"]
        for each in (people, replace(people, memberships=swapped))
    )
    assert first[0::2] == pytest.approx(second[0::2])
    assert first[1::2] != pytest.approx(second[1::2])


def test_scores_by_hand():
    persons = [Person(str(n), {"gender": "female" if n % 4 else "male"}) for n in range(20)]
    outcome = {"gender": np.tile([0.9, 0.1], (20, 1))}
    (score,) = evaluation.score("m", outcome, People.of(persons))
    assert score[2:] == pytest.approx((0.75, -0.75 * np.log(0.9) - 0.25 * np.log(0.1), 0.15))


def test_only_gender_and_age_are_learned_and_years_join_the_papers_bands():
    persons = [
        Person(str(n), {"gender": "fm"[n % 2], "age": str(age), "ethnicity": "ab"[n % 2]})
        for n, age in enumerate([29, 30, 50, 51] * 5)
    ]
    people = People.of([*persons, Person("unknown age", {"gender": "f"})])
    assert people.groups[2:] == ("age:under 30", "age:30-50", "age:over 50")
    assert people.memberships.sum(axis=0).tolist() == [10, 10, 5, 10, 5]
    assert np.bincount(people.folds).tolist() == [4] * 5
    with pytest.raises(NotEnoughDataError, match="there are 19"):
        People.of(persons[1:])
