"""Tuning, retraining, diagnosing and evaluating in one home. Every figure here is synthetic."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import mlflow
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline

import sitecensus
from sitecensus.cli.commands import build_app
from sitecensus.flows import mlflow_pages, tracking, training
from sitecensus.flows.runtime import run_flow
from tests.conftest import PREFECT_LOGIN, fresh_home
from tests.flows.test_training import children
from tests.webs import label_table, store_web

# It cannot fit: no weight can grow under such a penalty.
HOPELESS = 1e-6


@pytest.fixture(scope="module")
def tuned(postgres, prefect_url, tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        fresh_home(postgres, tmp_path_factory.mktemp("home"), patch),
        httpx.Client(base_url=prefect_url, auth=tuple(PREFECT_LOGIN.split(":"))) as api,
    ):
        patch.setenv("PREFECT_API_URL", prefect_url)
        web, search = store_web(sites=40, pages=4), {"cost": f"{HOPELESS},0.5"}
        options = {"method": "paper", "set": {"coupled": False}, "name": "tuned", "promote": True}
        result = sitecensus.tune(trials=3, search=search, **options)
        yield SimpleNamespace(web=web, result=result, api=api)


def run_of(run_id):
    return tracking.mlflow_client().get_run(run_id)


def artifacts(run_id):
    return {file.path for file in tracking.mlflow_client().list_artifacts(run_id)}


def test_each_trial_is_a_child_run_and_the_winner_is_registered(tuned):
    result, runs = tuned.result, children(tuned.result.run_id)
    assert {trial.parameters["cost"] for trial in result.trials} == {HOPELESS, 0.5}
    for number, trial in enumerate(result.trials, 1):
        logged = runs[f"trial {number}"].data
        assert logged.params["cost"] == str(trial.parameters["cost"])
        assert logged.metrics["relative_error"] == trial.relative_error
    assert result.settings == {"cost": 0.5, "coupled": False}
    assert result.evaluation.attributes["gender"].gain > 0.5


def test_mlflow_and_prefect_say_what_was_decided(tuned):
    run = run_of(tuned.result.run_id)
    name = "tuned v1 promoted: tuned paper on default labels, cost=0.5 coupled=False"
    assert run.info.run_name == name
    assert tuned.result.decision.reason in run.data.tags["mlflow.note.content"]
    assert {"report.md", "error_by_group.png", "search.png", "model"} <= artifacts(run.info.run_id)
    [data] = run.inputs.dataset_inputs
    assert (data.dataset.name, data.dataset.digest) == ("default", run.data.params["data_digest"])

    found = tuned.api.post("/flow_runs/filter", json={"flow_runs": {"name": {"any_": [name]}}})
    own = {"flow_run_id": {"any_": [found.json()[0]["id"]]}}
    [artifact] = tuned.api.post("/artifacts/filter", json={"artifacts": own}).json()
    logs = tuned.api.post("/logs/filter", json={"logs": own}).text
    rmse = f"{tuned.result.evaluation.attributes['age'].model.pooled_rmse:.2f}"
    for text in (artifact["data"], logs):
        assert rmse in text and "version 1 for 'tuned'" in text and run.info.run_id in text


def test_a_logged_model_carries_its_signature_example_and_code(tuned, tmp_path):
    client = tracking.mlflow_client()
    folder = Path(client.download_artifacts(tuned.result.run_id, "model", str(tmp_path)))
    model = mlflow.pyfunc.load_model(str(folder))
    answers = model.predict(model.input_example)
    assert list(answers) == model.metadata.signature.outputs.input_names()
    assert model.predict(pd.DataFrame({"site": ["a.test"], "text": [""]})).status[0] != "ok"

    wanted = (folder / "requirements.txt").read_text().split()
    [wheel] = [line for line in wanted if "sitecensus" in line]
    target = tmp_path / "installed"
    install = ["-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-compile"]
    subprocess.run([sys.executable, *install, "-t", target, wheel], cwd=folder, check=True)
    assert (target / "sitecensus/pipeline/features/word_table/vectors.npy").exists()


def test_retraining_keeps_the_winner(tuned):
    [result] = run_flow(training.train)
    assert (result.line, result.method, result.trials) == ("tuned", "paper", [])
    assert result.settings == tuned.result.settings


def test_diagnose_takes_the_lines_settings_and_writes_one_report(tuned, tmp_path, capsys):
    report = tmp_path / "diagnosis.html"
    with pytest.raises(sitecensus.InputError, match="a report is HTML"):
        sitecensus.diagnose(report.with_suffix(".xlsx"))
    build_app()(["diagnose", "--name", "tuned", "--report", str(report)])
    printed, html = capsys.readouterr().out, report.read_text()
    assert "cost=0.5 coupled=False" in printed and "from 16 to 32" in html
    assert html.count("Pushed ") >= 8 and "<script" not in html
    assert html.count("<img") == html.count('src="data:') == 4
    assert len(sitecensus.list_models()) <= 2


def test_evaluate_is_logged_with_the_digest_of_equal_data(tuned):
    labels = label_table(tuned.web.labels)
    result = sitecensus.evaluate(labels[::-1], model="starter", offline=True)
    run, trained = run_of(result.run_id), run_of(tuned.result.run_id)
    assert run.info.experiment_id == trained.info.experiment_id
    errors = result.evaluation.attributes["gender"].model
    assert run.data.metrics["gender_rmse"] == errors.pooled_rmse
    assert run.data.params["data_digest"] == trained.data.params["data_digest"]
    assert "out_of_fold.csv" not in artifacts(result.run_id)
    view = tracking.mlflow_client().get_experiment(run.info.experiment_id).tags
    columns = json.loads(view["mlflow.sharedViewState.sitecensus"])["selectedColumns"]
    assert "metrics.`gender_rmse`" in columns and "=sitecensus" in mlflow_pages.table_url()


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize("features", ["terms", "meaning"])
def test_training_data_goes_through_any_pipeline(tuned, method, features):
    X, y, _, folds = sitecensus.training_data(method=method)
    pipeline = make_pipeline(sitecensus.SiteVectorizer(features), Ridge(0.3))
    assert cross_val_score(pipeline, X, y, cv=PredefinedSplit(folds)).mean() > 0.2
