"""After `tune`, no later figure may be the flattering one. Every figure here is synthetic."""

from types import SimpleNamespace

import pytest

import sitecensus
from sitecensus.flows import training
from sitecensus.flows.runtime import run_flow
from sitecensus.pipeline.predictor import line_model
from sitecensus.pipeline.store.database import open_store
from tests.conftest import fresh_home
from tests.webs import label_table, store_web


@pytest.fixture(scope="module")
def tuned(postgres, prefect_url, tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        fresh_home(postgres, tmp_path_factory.mktemp("home"), patch),
    ):
        patch.setenv("PREFECT_API_URL", prefect_url)
        web = store_web(sites=24, pages=4)
        result = sitecensus.tune(trials=2, search={"starter_deviation": "0.02..0.15"}, promote=True)
        best = min(result.trials, key=lambda trial: trial.relative_error)
        # Otherwise the tests could not tell the two apart.
        assert rmse(best.errors) != rmse(result.evaluation.attributes)
        yield SimpleNamespace(web=web, result=result, winner=best.parameters)


def rmse(attributes):
    return {name: errors.model.pooled_rmse for name, errors in attributes.items()}


def test_the_schedule_reports_the_nested_errors_and_keeps_the_nested_intervals(tuned):
    before = line_model(open_store(), "default").model
    [again] = run_flow(training.train)
    assert again.evaluation == tuned.result.evaluation
    assert again.settings == tuned.result.settings
    assert again.champion == again.version
    assert (line_model(open_store(), "default").model.spread == before.spread).all()


def test_a_rollback_brings_back_the_errors_of_the_earlier_tuning(tuned):
    later = sitecensus.tune(trials=2, search={"starter_deviation": "0.5..0.9"}, promote=True)
    assert later.evaluation != tuned.result.evaluation
    sitecensus.roll_back()
    again = next(each for each in run_flow(training.train) if each.line == "default")
    assert (again.settings, again.evaluation) == (tuned.result.settings, tuned.result.evaluation)


def test_a_diagnosis_reports_the_nested_errors(tuned, tmp_path):
    found = sitecensus.diagnose(tmp_path / "report.html", name="default").diagnosis
    assert found.evaluation == tuned.result.evaluation


def test_typed_values_are_known_on_another_line_and_dropped_sites_cannot_judge_it(tuned):
    labels = label_table(tuned.web.labels)
    sitecensus.import_labels(labels[4:].assign(fold=[0, 1] * 10), source="fewer")
    typed = {name: str(value) for name, value in tuned.winner.items()}
    result = sitecensus.train(source="fewer", set=typed, promote=True)
    assert "helped to choose starter_deviation" in result.details()
    assert result.sites == result.evaluation.sites == 20
    model = line_model(open_store(), "fewer").model
    assert not any(map(model.is_blind_to, labels.site))
