"""Both methods for scikit-learn's own tools, and the stored data in the form that they take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame

from pipeline.audience.estimators import AudienceRegressor, PaperRegressor
from pipeline.audience.model import Site
from pipeline.settings import Settings
from pipeline.stages.counting import count_stale
from pipeline.stages.dataset import assemble, release_sites
from pipeline.stages.linking import renew_inlinks
from pipeline.store.database import connect
from pipeline.store.labels import choose_source, load_labels
from pipeline.store.sites import site_ids
from pipeline.text.records import Method

__all__ = ["AudienceRegressor", "PaperRegressor", "training_data"]


class TrainingData(NamedTuple):
    X: list[Site]
    y: DataFrame
    """One row a site, one column a group."""
    visitors: NDArray[np.float64]
    folds: NDArray[np.int64]
    """For `PredefinedSplit`. Sites with the same content share a fold."""


def training_data(source: str | None = None, method: Method = "best") -> TrainingData:
    """The labelled sites that `train` would use for a method."""
    count_stale(connect(), method)
    with connect().begin() as connection:
        source = choose_source(connection, source or Settings().label_source)
        renew_inlinks(
            connection, list(site_ids(connection, load_labels(connection, source).sites).values())
        )
    with connect().connect() as connection:
        dataset = assemble(connection, source, method)
    sites, labels = dataset.sites(), dataset.labels
    release_sites()
    shares = DataFrame(labels.shares, list(labels.sites), list(labels.groups))
    return TrainingData(sites, shares, labels.visitors, labels.folds)
