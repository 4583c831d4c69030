"""A diagnosis against the store: its fits, and what it looks up about the scored sites."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import py3langid

from sitecensus.pipeline.evaluation import advice, diagnosis
from sitecensus.pipeline.evaluation.diagnosis import Kind, Leans, Miss
from sitecensus.pipeline.evaluation.learning_curve import LearningCurve, fit_on_part
from sitecensus.pipeline.evaluation.metrics import Evaluation
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold
from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.features.word_table import read_sites
from sitecensus.pipeline.models.estimates import Evidence
from sitecensus.pipeline.models.model_file import read_model
from sitecensus.pipeline.models.regressor import Regressor
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.stages.counting import read_terms
from sitecensus.pipeline.stages.fitting import Workspace
from sitecensus.pipeline.stages.pruning import read_texts
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.sites import site_ids

_NO_TOPIC, _NO_LANGUAGE = "No clear topic", "Too short to tell"
# A language is told from the start of a few pages, and not from less than a sentence.
_SAMPLE_PAGES, _SAMPLE_CHARACTERS, _MIN_CHARACTERS = 4, 400, 50


@dataclass(frozen=True)
class WorstSite:
    site: str
    group: str
    estimated_share: float
    labelled_share: float
    visitors: float
    words: int
    topic: str
    is_declined: bool
    misleading_words: tuple[str, ...]
    misleading_pages: tuple[str, ...]
    """With the words, what pushed the estimate away from the label."""


@dataclass(frozen=True)
class Diagnosis:
    """Mappings are by attribute, but for `kinds`."""

    evaluation: Evaluation
    min_visitors: float
    sampling_noise: dict[str, float]
    curve: LearningCurve
    worst: dict[str, list[WorstSite]]
    kinds: dict[str, list[Kind]]
    """By topic, by language and by amount of text."""
    leans: dict[str, Leans]

    def findings(self) -> dict[str, str]:
        return {
            "More labels": advice.on_more_labels(self.curve),
            "Weak spots": advice.on_kinds(self.kinds),
            "Calibration": advice.on_calibration(self.leans, self.evaluation),
        }


def fit_fold(work: Workspace, estimator: Regressor, number: int) -> None:
    """The model is kept, to explain its mistakes."""
    fold, estimator, validation = work.fit(number, estimator)
    assert fold is not None
    model = estimator.fit_model(*validation.training(fold))
    work.put(f"model {number}", model.to_bytes())
    work.put(f"out of fold {number}", validation.test(fold, model).to_bytes())


def fit_part(
    work: Workspace, estimator: Regressor, number: int, part: int, draw: int, seed: int
) -> bool:
    """Returns whether there were enough sites."""
    fold, estimator, validation = work.fit(number, estimator)
    assert fold is not None
    if found := fit_on_part(validation, fold, estimator, part, draw, seed):
        work.put(f"part {part} {number} {draw}", found.to_bytes())
    return bool(found)


def part_out_of_fold(work: Workspace, part: int, fits: Iterable[tuple[int, int]]) -> OutOfFold:
    stored = (work.get(f"part {part} {number} {draw}") for number, draw in fits)
    return OutOfFold.join(list(map(OutOfFold.from_bytes, stored)))


def diagnose(
    work: Workspace, evaluation: Evaluation, curve: LearningCurve, min_visitors: float
) -> Diagnosis:
    whole, pruner = work.out_of_fold(), work.dataset().pruner
    scored = whole.take(~(whole.labels.visitors < min_visitors))
    with open_store().connect() as connection:
        by_name = site_ids(connection, scored.labels.sites)
    ids = [by_name[site] for site in scored.labels.sites]
    topics = _topics(ids, pruner)
    return Diagnosis(
        evaluation,
        min_visitors,
        sampling_noise=diagnosis.sampling_noise(scored),
        curve=curve,
        worst=_explained(work, scored, diagnosis.worst_misses(scored), ids, topics),
        kinds={
            "topic": diagnosis.by_kind(scored, topics),
            "language": diagnosis.by_kind(scored, _languages(ids, pruner)),
            "amount of text": diagnosis.by_amount(scored),
        },
        leans=diagnosis.leans(scored),
    )


def _topics(ids: list[int], pruner: Pruner) -> list[str]:
    """The top level of each site's IAB category, whichever method is diagnosed."""
    with open_store().connect() as connection:
        vectors = read_sites(terms for _, terms in read_terms(connection, ids, pruner)).vectors
    return [
        matches[0].subject.category.partition(" > ")[0] if matches else _NO_TOPIC
        for matches in load_subjects().nearest(vectors)
    ]


def _languages(ids: list[int], pruner: Pruner) -> list[str]:
    """As ISO 639 codes."""
    found = []
    with open_store().connect() as connection:
        for _, pages in read_texts(connection, ids, pruner):
            texts = (
                f"{page.title} {page.description} {page.text}" for page in pages[:_SAMPLE_PAGES]
            )
            sample = " ".join(text[:_SAMPLE_CHARACTERS] for text in texts)
            is_enough = len(sample) >= _MIN_CHARACTERS
            found.append(py3langid.classify(sample)[0] if is_enough else _NO_LANGUAGE)
    return found


def _explained(
    work: Workspace,
    scored: OutOfFold,
    misses: Mapping[str, list[Miss]],
    ids: list[int],
    topics: list[str],
) -> dict[str, list[WorstSite]]:
    labels, pruner = scored.labels, work.dataset().pruner
    evidence: dict[int, Mapping[str, Evidence]] = {}
    rows = np.unique([miss.row for each in misses.values() for miss in each])
    for number in work.tested_fits():
        tested = set(OutOfFold.from_bytes(work.get(f"out of fold {number}")).labels.sites)
        own = rows[np.array([labels.sites[row] in tested for row in rows], bool)]
        if not len(own):
            continue
        model = read_model(work.get(f"model {number}"))
        with open_store().connect() as connection:
            sites = [terms for _, terms in read_terms(connection, [ids[r] for r in own], pruner)]
        estimates = model.predict(sites, explain=True)
        evidence |= {row: each.evidence for row, each in zip(own.tolist(), estimates, strict=True)}

    def described(miss: Miss) -> WorstSite:
        row, found = miss.row, evidence[miss.row].get(miss.group)
        side = "for" if miss.estimated_share > miss.labelled_share else "against"
        words, pages = (
            tuple(push.name for push in getattr(found, f"{kind}_{side}", ()))
            for kind in ("words", "pages")
        )
        about = float(labels.visitors[row]), int(scored.word_counts[row]), topics[row]
        return WorstSite(labels.sites[row], *miss[1:], *about, not found, words, pages)

    return {attribute: list(map(described, each)) for attribute, each in misses.items() if each}
