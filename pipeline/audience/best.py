"""The default method: ridge on one vector a site, then a softmax fitted to held-out scores."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from pipeline.audience.familiarity import Familiarity
from pipeline.audience.features import ProfileFeatures
from pipeline.audience.model import AudienceModel, Site, hashed_names
from pipeline.audience.shares import softmax
from pipeline.audience.training_set import labelled, usable
from pipeline.labels import Labels, attribute_columns
from pipeline.text.profiles import profile_of


def fit_best(sites: Sequence[Site], labels: Labels) -> AudienceModel:
    """`sites[i]` belongs to row i of `labels`. Pass profiles to hold many sites in memory."""
    profiles, labels = usable([profile_of(site) for site in sites], labels)
    features = ProfileFeatures.fit(profiles)
    vectors = [features.vector(p.hashes, p.strengths) for p in profiles]
    starts = np.cumsum([0, *(len(v.rows) for v in vectors)])
    entries = np.concatenate([v.values for v in vectors]), np.concatenate([v.rows for v in vectors])
    X = sparse.csr_array((*entries, starts), shape=(len(vectors), features.width))
    kernel = (X @ X.T).toarray() + 1.0
    noise = 0.3 + 10 / np.nan_to_num(labels.visitors, nan=np.inf)
    weights = np.zeros((features.width, len(labels.groups)), np.float32)
    intercept = np.zeros(len(labels.groups))
    for columns in attribute_columns(labels.groups).values():
        rows = labelled(labels, columns)
        y, trust = labels.shares[rows][:, columns], 1 / noise[rows]
        mean = np.average(y, axis=0, weights=trust)
        inverse = np.linalg.inv(kernel[np.ix_(rows, rows)] + np.diag(noise[rows]))
        duals = inverse @ (y - mean)
        held_out = y - mean - duals / np.diag(inverse)[:, None]
        base = np.log(mean + 1e-6)
        gain = minimize(
            lambda g, h=held_out, b=base, y=y, t=trust: t @ ((softmax(b + g * h) - y) ** 2).sum(1),
            [len(columns)],
            bounds=[(0, 50)],
        ).x
        weights[:, columns] = X[rows].T @ duals * gain
        intercept[columns] = base + gain * duals.sum(axis=0)
    return AudienceModel(
        groups=labels.groups,
        training_mean=np.nanmean(labels.shares, axis=0),
        trained_on=hashed_names(labels.sites),
        features=features,
        weights=weights,
        intercept=intercept,
        familiarity=Familiarity.fit(profiles),
    )
