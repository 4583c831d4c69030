from dataclasses import replace

import numpy as np
import pytest

from sitecensus.pipeline.labels import Labels
from sitecensus.pipeline.models.measured import MeasuredSites
from sitecensus.pipeline.models.starter import load_starter
from sitecensus.pipeline.predictor import estimate_entries
from sitecensus.pipeline.stages.summarising import read_summaries
from tests.pipeline.stages.test_pooling import KNITTING
from tests.webs import store_pages


def test_a_summary_follows_a_model_that_differs_only_in_its_labels_or_intervals(engine):
    store_pages({"a.test": {"/": KNITTING}})
    starter = load_starter()
    shares, visitors = starter.training_mean[None], np.array([30.0])
    labels = Labels(("a.test",), starter.groups, shares, visitors, np.array([0]))
    measured = replace(starter, measured=MeasuredSites.of(labels))
    for model in (starter, measured, replace(measured, spread=starter.spread * 2)):
        [estimate] = estimate_entries(engine, model, ["a.test"])
        [summary] = read_summaries(engine, model)
        assert summary["shares"] == pytest.approx(list(estimate.shares.values()), abs=1e-5)
