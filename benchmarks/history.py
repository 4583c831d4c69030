"""Accuracy of the person models on a panel, and the speed of mapping and profiling.

    python -m benchmarks.history DATA_FOLDER [PART]...

The folder holds panel/{people.csv,visits.csv,visitors.csv.gz,pages.jsonl.gz},
ontologies/shopify-categories.txt and cases/history. Name any of the parts cases, privacy, speed,
subjects and accuracy to run only those. Only aggregates are printed.
"""

import gzip
import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import compress, product
from pathlib import Path

import numpy as np

from benchmarks.history_cases import cases
from benchmarks.history_privacy import privacy
from benchmarks.history_subjects import subjects, titles
from sitecensus.cli.output import print_table, say
from sitecensus.pipeline.addresses import host_of, page_key, site_of
from sitecensus.pipeline.history import evaluation
from sitecensus.pipeline.history.mapping import ConceptMap
from sitecensus.pipeline.history.ontology import built_in
from sitecensus.pipeline.history.outline import finish
from sitecensus.pipeline.history.page_terms import count_page_terms
from sitecensus.pipeline.history.page_texts import StoredTexts
from sitecensus.pipeline.history.panel import Panel, browsing_of
from sitecensus.pipeline.history.paper import compare_layers
from sitecensus.pipeline.history.people import to_classes
from sitecensus.pipeline.history.person_model import Recipe
from sitecensus.pipeline.history.person_starter import GROUPS
from sitecensus.pipeline.history.person_starter.fit import fit_person_starter, read_panel
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.sensitive import is_sensitive
from sitecensus.pipeline.html.records import PageText
from sitecensus.pipeline.inputs.ontologies.reader import read_outline
from sitecensus.pipeline.models.shares import Floats
from sitecensus.pipeline.store.visited_pages import SAMPLE_PAGES

PAPER_PAGES = 167
ADDRESSES = 100_000
# On hundreds of people no structure reaches the paper's 0.01, which it set for nine.
REACHABLE_ERROR = 0.06
# The built-in model was designed on the people of the first folds alone.
DESIGN_FOLDS = 2


def accuracy(folder: Path, texts: dict[str, list[PageText]]) -> None:
    panel = Panel.read([folder / "people.csv"], [folder / "visits.csv"])
    people = panel.people
    stored = StoredTexts({}, {site: own[:SAMPLE_PAGES] for site, own in texts.items()})
    browsing = browsing_of(panel.histories, stored, panel.has_pages)
    paper, best = Recipe("paper", built_in("shopping")), Recipe("best", built_in("interests"))
    outcomes = {
        "largest class": evaluation.out_of_fold_prior(people),
        "logistic regression": evaluation.out_of_fold_regression(browsing, people),
        "paper": evaluation.out_of_fold_model(browsing, people, paper),
        "built in": built_in_model(folder),
        "best": evaluation.out_of_fold_model(browsing, people, best),
    }
    rows = []
    for method, outcome in outcomes.items():
        scores = evaluation.score(method, outcome, people)
        cells = [f"{s.accuracy:.1%} {s.log_loss:.3f} {s.calibration_error:5.1%}" for s in scores]
        rows.append([method, *cells])
    say(f"{len(people.ids)} people: accuracy, log loss and calibration error")
    print_table(["method", *outcomes["best"]], rows)
    blind = people.folds >= DESIGN_FOLDS
    rest = {name: shares[blind] for name, shares in outcomes["built in"].items()}
    scores = evaluation.score("built in", rest, people.take(blind))
    figures = "; ".join(f"{s.attribute} {s.accuracy:.1%} {s.log_loss:.3f}" for s in scores)
    say(f"built in, on the {blind.sum()} people who had no part in its design: {figures}")
    for method, (name, Y) in product(("built in", "best"), evaluation.truths(people).items()):
        ours, theirs = (
            outcomes[each][name].argmax(axis=1) == Y.argmax(axis=1)
            for each in (method, "logistic regression")
        )
        gain = 100 * (ours.astype(int) - theirs)
        margin = 1.96 * gain.std(ddof=1) / np.sqrt(len(gain))
        say(f"{method} less regression, {name}: {gain.mean():+.1f} ± {margin:.1f} (95%, paired)")
    trials = compare_layers(browsing, people, paper.ontology, REACHABLE_ERROR)
    print_table(["hidden", "epochs", "error"], [(*t[:2], f"{t.error:.4f}") for t in trials])


def built_in_model(folder: Path) -> dict[str, Floats]:
    """Fitted anew in each fold, from counts of visitors less the fold's people."""
    histories, people, visitors = read_panel(folder)

    def predict(train: evaluation.Mask, test: evaluation.Mask) -> Floats:
        known = list(compress(histories, train))
        model = fit_person_starter(known, people.take(train), visitors.without(test))
        shares = [model.weigh(history)[0] for history in compress(histories, test)]
        return to_classes(np.array(shares), GROUPS)

    return evaluation.by_attribute(evaluation.out_of_fold(people, predict), people.groups)


def mapping_speed(taxonomy: Path, texts: list[PageText]) -> None:
    ontology = finish("shopify", read_outline([taxonomy]))
    pages = [Page(t.url, "", t.title, 1, t.text) for t in texts if len(t.text) > 2000]
    pages = random.Random(0).sample(pages, PAPER_PAGES)
    started = time.process_time()
    concept_map = ConceptMap(ontology)
    vectors = concept_map.vectors(count_page_terms(pages))
    concept_map.closest(vectors)
    concept_map.top_similarities(vectors)
    seconds = time.process_time() - started
    say(f"{len(pages)} pages, from text, to {len(ontology.concepts):,} concepts: {seconds:.2f} s")


def profile_speed(texts: list[PageText]) -> None:
    """A synthetic Chromium history of real titles on 10,000 sites, through the command line."""
    # Withheld pages cost less, so titles that are plainly sensitive are left out.
    chance, titles = random.Random(0), [t.title for t in texts if not is_sensitive(t.title)]
    with tempfile.TemporaryDirectory() as scratch:
        with closing(sqlite3.connect(f"{scratch}/History")) as database, database:
            database.execute(
                "create table urls (url, title, visit_count, typed_count, last_visit_time)"
            )
            for row in range(ADDRESSES):
                title = chance.choice(titles)
                slug = "-".join(filter(str.isalpha, chance.choice(titles).lower().split()))
                url = f"https://site{int(10_000 ** chance.random())}.test/{row}/{slug}"
                values = (url, title, int(chance.paretovariate(2)), 13_400_000_000_000_000 + row)
                database.execute("insert into urls values (?, ?, ?, 0, ?)", values)
        environment = os.environ | {"SITECENSUS_HOME": scratch, "SITECENSUS_DATABASE_URL": ""}
        command = [Path(sys.executable).with_name("sitecensus"), "history", "profile", "History"]
        started = time.perf_counter()
        subprocess.run(command, env=environment, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    say(
        f"history profile, {ADDRESSES:,} synthetic addresses, no home: {seconds:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB"
    )


def main(data: Path, parts: Sequence[str]) -> None:
    with gzip.open(data / "panel/pages.jsonl.gz") as lines:
        pages = [PageText(row["url"], row["title"], row["text"]) for row in map(json.loads, lines)]
    by_site = defaultdict(list)
    for page in sorted(pages, key=lambda page: page_key(page.url)):
        by_site[site_of(host_of(page.url))].append(page)
    if "speed" in parts:
        profile_speed(pages)
        mapping_speed(data / "ontologies/shopify-categories.txt", pages)
    if "cases" in parts:
        cases(data / "cases/history")
    if "privacy" in parts:
        privacy(data / "cases/history")
    if "subjects" in parts:
        subjects(by_site)
        titles()
    if "accuracy" in parts:
        accuracy(data / "panel", dict(by_site))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ("speed", "cases", "privacy", "subjects", "accuracy"))
