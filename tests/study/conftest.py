from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.audience.folds import assign_folds, splits
from pipeline.audience.held_out import HeldOut
from pipeline.audience.study.answers import best_answers, same_pages, svr_answers
from pipeline.audience.study.corpus import Corpus
from pipeline.audience.study.experiments import plan_study, variants_of
from pipeline.audience.study.options import StudyOptions
from pipeline.audience.study.results import conclude
from pipeline.text.prune import prune_site
from pipeline.text.records import RawPage
from pipeline.text.terms import count_terms
from sitecensus.synthetic.web import generate_web

# Small enough for a web of 40 sites with 20 pages to fill every data set.
SMALL = {
    "pages": 4,
    "min_words": 30,
    "heading_words": 5,
    "lengths": (0, 100, 200),
    "min_sites": 10,
    "alphas": (0.1, 1.0),
    "neighbours": (1, 15),
}


@pytest.fixture(scope="package")
def web():
    return generate_web(".test", sites=40, pages=20, words=(20, 180))


@pytest.fixture(scope="package")
def corpus(web):
    everything = "".join(html for pages in web.pages.values() for html in pages.values())
    sites = []
    for name, pages in web.pages.items():
        raw = [RawPage(f"http://{name}{path}", html) for path, html in pages.items()]
        terms = count_terms(name, prune_site(raw, "paper"))
        inlinks = [everything.count(f'"{url}"') for url in terms.urls]
        sites.append(replace(terms, inlinks=np.array(inlinks, float)))
    return Corpus(sites, assign_folds(sites, web.labels))


@pytest.fixture(scope="package")
def ran(corpus):
    """A study of whole sites in memory, with every variant's answers."""
    options = StudyOptions(**SMALL | {"pages": 100, "heading_words": 50})
    plan = plan_study(corpus, options)
    answers = {}
    for fit in {variant.fit for variant in variants_of(plan)}:
        answers |= answers_of(corpus, [v for v in variants_of(plan) if v.fit == fit])
    study = conclude(corpus, options, plan, answers.get, None)
    return SimpleNamespace(plan=plan, answers=answers, study=study)


def answers_of(corpus, variants):
    fit = variants[0].fit
    part = corpus.within(fit.data_set)
    folds = splits(part.labels, fit.protocol)
    if fit.svr:
        found = [svr_answers(part, split, fit.svr, variants) for split in folds]
    else:
        profiles = same_pages(part, fit.pages, 0, part.sites)
        found = [{variants[0]: best_answers(profiles, part.labels, split)} for split in folds]
    return {variant: HeldOut.join([fold[variant] for fold in found]) for variant in variants}
