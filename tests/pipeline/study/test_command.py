from dataclasses import replace

import pytest

import sitecensus
from sitecensus.cli.commands import build_app
from sitecensus.flows import tracking
from sitecensus.flows.study import EXPERIMENT
from tests.pipeline.study.conftest import SMALL
from tests.webs import label_table, store_pages


def test_every_experiment_runs_through_the_flow(home, prefect, web, tmp_path, capsys):
    store_pages(web.pages)
    sitecensus.import_labels(label_table(web.labels))
    blurred = replace(web.labels, shares=0.8 * web.labels.shares + 0.2 * web.labels.shares[0])
    sitecensus.import_labels(label_table(blurred), source="vendor")
    with pytest.raises(sitecensus.SiteCensusError, match="no label source 'other'"):
        sitecensus.study(second_source="other")

    report, words = tmp_path / "study.html", []
    for name, value in SMALL.items():
        values = value if isinstance(value, tuple) else [value]
        words += [f"--{name.replace('_', '-')}", *map(str, values)]
    build_app()(["study", "--report", str(report), *words])

    printed, html = capsys.readouterr().out, report.read_text()
    assert "sitecensus default" in printed and "Label sources." in printed
    assert "Skipped" not in printed + html and "stand-in" not in (printed + html).lower()
    assert "“default” against “vendor”" in html

    client = tracking.mlflow_client()
    runs = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    variants = [run for run in runs if "test_pages" in run.data.params]
    distinct = {str(sorted(run.data.params.items())) for run in variants}
    assert f"Studied {len(variants)} variants" in printed and len(distinct) == len(variants)
    assert all(f">{run.data.metrics['age_per_site_rmse']:.2f}" in html for run in variants)
    parent = next(run for run in runs if run.info.run_name == "study")
    files = [file.path for file in client.list_artifacts(parent.info.run_id)]
    assert files == ["report.md", "study.html"] and "Table IX. The model is closer" in printed
