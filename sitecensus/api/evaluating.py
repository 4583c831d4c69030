"""Scoring a finished model against a user's own figures."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from pipeline.audience import evaluation
from pipeline.audience.evaluation import Evaluation
from pipeline.audience.held_out import HeldOut, hold_out
from pipeline.errors import NotEnoughDataError
from pipeline.inputs.labels import read_labels
from pipeline.inputs.table import TableSource
from pipeline.predictor import NamedModel, stored_pages
from pipeline.stages.out_of_fold import default_min_visitors
from pipeline.status import Status
from pipeline.store.database import connect
from sitecensus.api.arguments import CrawlArguments
from sitecensus.api.predicting import ModelChoice, choose_model, estimate
from spiders.options import CrawlOptions


@dataclass(frozen=True)
class EvaluationResult:
    model: NamedModel
    evaluation: Evaluation
    min_visitors: float
    sites_in_training: int
    """Left out, since the model has seen figures for them."""
    sites_without_text: int


def evaluate(
    labels: TableSource,
    *,
    model: ModelChoice = None,
    min_visitors: float | None = None,
    offline: bool = False,
    **options: Unpack[CrawlArguments],
) -> EvaluationResult:
    """Score a model on the labelled sites that it was not trained on. The labels are not stored."""
    figures, named = read_labels(labels), choose_model(model)
    fitted, total = named.model, len(figures)
    figures = figures.take(np.array([not fitted.was_trained_on(site) for site in figures.sites]))
    if not offline:
        estimate(fitted, figures.sites, False, CrawlOptions(**options))
    parts, seen, without_text, start = [], total - len(figures), 0, 0
    for batch in stored_pages(connect(), fitted.method, figures.sites):
        found = {
            start + at: site for at, (_, site) in enumerate(batch) if not isinstance(site, Status)
        }
        # A site may have been trained on under the name that it has moved to.
        new = {row: site for row, site in found.items() if not fitted.was_trained_on(site.site)}
        seen, without_text = seen + len(found) - len(new), without_text + len(batch) - len(found)
        start += len(batch)
        if new:
            parts.append(hold_out(fitted, list(new.values()), figures.take(list(new))))
    if not parts:
        raise NotEnoughDataError(
            f"no site can be scored: the model was trained on {seen} of the {total}, "
            f"and {without_text} have no pages with text"
        )
    answers = HeldOut.join(parts)
    if min_visitors is None:
        min_visitors = default_min_visitors(answers.labels)
    columns = [fitted.groups.index(group) for group in answers.labels.groups]
    spread = None if fitted.spread is None else fitted.spread[:, columns]
    result = evaluation.evaluate(answers, min_visitors, spread)
    return EvaluationResult(named, result, min_visitors, seen, without_text)
