"""The real flow on a generated web, so every figure here is synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

import sitecensus
from sitecensus.flows import model_tasks, tracking
from sitecensus.pipeline.errors import NotEnoughDataError
from sitecensus.pipeline.store.database import open_store
from tests.webs import label_table, store_pages


def mlflow():
    return tracking.mlflow_client()


def children(run_id):
    experiment = mlflow().get_run(run_id).info.experiment_id
    found = mlflow().search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")
    return {run.info.run_name: run for run in found}


def rmse(result, attribute="gender"):
    return result.evaluation.attributes[attribute].model.pooled_rmse


def test_planted_audiences_are_recovered(trained):
    # Pages inherit the label of a site of mixed topics, so the SVRs stop short of the extremes.
    for errors in trained.first.evaluation.attributes.values():
        assert errors.model.pooled_rmse < 0.7 * errors.baseline.pooled_rmse
        assert errors.p_value < 0.001
    assert trained.first.decision.promoted


def test_planted_links_are_recovered(trained):
    averaged = sitecensus.train(method="paper", weights="average")
    assert rmse(trained.first) < 0.9 * rmse(averaged)
    assert not averaged.decision.promoted
    assert "worse than version 1 on gender" in averaged.decision.reason
    assert "not promoted" in sitecensus.predict("any.test", offline=True).attrs["notice"]


def test_each_stage_is_a_child_run_and_the_parent_has_the_headline(trained):
    stages = children(trained.first.run_id)
    assert set(stages) == {
        "prune",
        "features",
        "link graph",
        "profiles",
        "folds",
        "svr",
        "inlinks",
        "W",
        "evaluation",
        "register",
    }
    assert all(
        run.info.status == "FINISHED" and run.data.metrics["seconds"] for run in stages.values()
    )
    assert stages["prune"].data.metrics["pages"] == 60 * 18
    plots = [file.path for file in mlflow().list_artifacts(trained.first.run_id)]
    assert "predicted_against_actual.png" in plots
    parent = mlflow().get_run(trained.first.run_id).data
    assert parent.metrics["gender_rmse"] == rmse(trained.first)
    assert {"data_digest", "seed", "code", "method"} <= set(parent.params)
    with open_store().connect() as connection:
        assert not connection.scalar(text("select count(*) from documents where kind like 'run %'"))


def test_the_same_inputs_give_the_same_metrics_and_redo_no_pruning(trained):
    again = sitecensus.train(method="paper")
    assert again.evaluation == trained.first.evaluation
    digests = {
        mlflow().get_run(r.run_id).data.params["data_digest"] for r in (again, trained.first)
    }
    assert len(digests) == 1
    assert children(again.run_id)["prune"].data.metrics["sites"] == 0


@pytest.mark.parametrize("method", ["paper", "best"])
def test_shuffled_labels_give_no_gain_and_no_champion(trained, method):
    labels = trained.web.labels
    shuffled = replace(labels, shares=np.random.default_rng(0).permutation(labels.shares))
    sitecensus.import_labels(label_table(shuffled), source="shuffled")
    result = sitecensus.train(method=method, source="shuffled")
    assert all(errors.gain_low < 0 for errors in result.evaluation.attributes.values())
    assert not result.decision.promoted
    assert "training mean" in result.decision.reason


def test_a_failed_flow_closes_its_runs(trained):
    sitecensus.import_labels(label_table(trained.web.labels).assign(visitors=5), source="thin")
    with pytest.raises(NotEnoughDataError, match="50 or more visitors"):
        sitecensus.train(source="thin", min_visitors=50)
    experiment = mlflow().get_experiment_by_name("sitecensus").experiment_id
    statuses = {
        run.info.run_name: run.info.status
        for run in mlflow().search_runs([experiment], "attributes.status != 'FINISHED'")
    }
    assert statuses == {
        "train thin: best on thin labels, min_visitors=50.0": "FAILED",
        "evaluation": "FAILED",
    }


def test_a_passing_failure_is_retried_and_one_changed_site_is_all_the_work(trained, monkeypatch):
    site, html = next(iter(trained.web.pages.items()))
    store_pages({site: {"/new": html["/"].replace("<p>", "<p>Fresh words arrive. ", 1)}})
    failures, assemble = (
        [OperationalError("select", {}, OSError("restarting"))],
        model_tasks.assemble,
    )

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        return assemble(*arguments)

    monkeypatch.setattr(model_tasks, "assemble", flaky)
    stages = children(sitecensus.train(method="paper").run_id)
    assert not failures
    assert [stages[name].data.metrics["sites"] for name in ("prune", "features")] == [1, 1]


def test_scores_are_a_table_for_sql(trained):
    sitecensus.import_labels(
        pd.DataFrame({"site": ["unseen.test"], "gender:female": [0.5]}), source="x"
    )
    assert sitecensus.score() == 61
    scores = pd.read_sql("select * from scores", open_store())
    assert scores[scores.site == "unseen.test"].status.tolist() == ["not_crawled"]
    site = trained.web.labels.sites[3]
    [share] = scores[(scores.site == site) & (scores.audience_group == "female")].share
    assert share == pytest.approx(
        sitecensus.predict(site, offline=True)["gender:female"][0], abs=1e-6
    )


def test_out_of_fold_predictions_are_exported(trained, tmp_path):
    assert sitecensus.export("out-of-fold", tmp_path / "oof.parquet") == 60
    table = pd.read_parquet(tmp_path / "oof.parquet")
    assert table["gender:female"].corr(table["gender_female_label"]) > 0.8
