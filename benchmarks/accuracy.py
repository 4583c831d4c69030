"""Cross-validated error of both methods on real data, as the tables of docs/accuracy.md.

    python -m benchmarks.accuracy DATA

DATA holds panel/ and blogs/, each with labels.csv and pages.jsonl.gz.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipeline.addresses import host_of, site_of
from pipeline.audience.best import fit_best
from pipeline.audience.coupling import fit_paper
from pipeline.audience.evaluation import Comparison, compare, evaluate
from pipeline.audience.held_out import HeldOut, cross_validate
from pipeline.inputs.labels import read_labels
from pipeline.inputs.saved_pages import read_pages
from pipeline.labels import Labels
from pipeline.text.profiles import profile_of
from pipeline.text.prune import prune_site
from pipeline.text.records import Method, RawPage
from pipeline.text.site_terms import SiteTerms
from pipeline.text.terms import count_terms

CORPORA = ("panel", "blogs")
METHODS: tuple[Method, ...] = ("paper", "best")
MIN_SCORED_VISITORS = 20


def read_corpus(folder: Path, method: Method) -> tuple[list[SiteTerms], Labels]:
    """The labelled sites, pruned and counted as `train` would."""
    labels = read_labels(folder / "labels.csv")
    named, pages = set(labels.sites), defaultdict(list)
    for page in read_pages(folder / "pages.jsonl.gz"):
        if isinstance(page, RawPage):
            pages[site_of(host_of(page.url), named)].append(page)
    return [count_terms(site, prune_site(pages[site], method)) for site in labels.sites], labels


def held_out_answers(folder: Path, method: Method) -> HeldOut:
    sites, labels = read_corpus(folder, method)
    if method == "paper":
        return cross_validate(fit_paper, sites, labels)
    return cross_validate(fit_best, [profile_of(site) for site in sites], labels)


def untouched(answers: HeldOut) -> HeldOut:
    """Without the half of the blogs on which the default method's configuration was chosen."""
    sites = answers.labels.sites
    used = [site.endswith(".test") and zlib.crc32(site.encode()) % 2 == 0 for site in sites]
    return answers.take(~np.array(used))


def report(answers: dict[tuple[str, Method], HeldOut]) -> None:
    scores = {key: evaluate(each, MIN_SCORED_VISITORS) for key, each in answers.items()}
    columns = [(corpus, a) for corpus in CORPORA for a in scores[corpus, "best"].attributes]

    def head(title: str) -> None:
        print(f"\n| {title} | " + " | ".join(map(" ".join, columns)) + " |")
        print("|---" * (len(columns) + 1) + "|")

    def row(name: str, cell: Callable[[str, str], str]) -> None:
        print(f"| {name} | " + " | ".join(cell(*column) for column in columns) + " |")

    def part(title: str, of: Callable[[str, Method], dict[str, Comparison]]) -> None:
        found = {key: of(*key) for key in answers}

        def line(name: str, method: Method, show: Callable[[Comparison], str]) -> None:
            row(name, lambda c, a: show(found[c, method][a]) if a in found[c, method] else "")

        head(title)
        line("Sites", "best", lambda c: str(c.sites))
        errors = "{0.pooled_rmse:.2f} ({0.per_site_rmse:.2f})".format
        line("Training mean", "best", lambda c: errors(c.baseline))
        for method in METHODS:
            line(f"`{method}`", method, lambda c: errors(c.model))
        for method in METHODS:
            line(f"Gain of `{method}`", method, gain)

    def rescored(keep: Callable[[HeldOut], HeldOut]) -> Callable[..., dict[str, Comparison]]:
        return lambda *key: evaluate(keep(answers[key]), MIN_SCORED_VISITORS).attributes

    part("All scored sites", lambda *key: scores[key].attributes)
    duels = {
        c: compare(answers[c, "best"], answers[c, "paper"], MIN_SCORED_VISITORS) for c in CORPORA
    }
    row("Gain of `best` over `paper`", lambda corpus, attribute: gain(duels[corpus][attribute]))
    part("Thin sites", lambda *key: scores[key].thin)
    part("Full sites", lambda *key: scores[key].full)
    part("Not declined", rescored(lambda each: each.take(~each.declined)))
    part("Not used in development", rescored(untouched))
    head("Labels inside the 80% interval")

    def coverage(method: Method) -> None:
        row(f"`{method}`", lambda c, attribute: f"{scores[c, method].coverage[attribute]:.1%}")

    for method in METHODS:
        coverage(method)


def gain(comparison: Comparison) -> str:
    return f"{comparison.gain:.2f} [{comparison.gain_low:.2f}, {comparison.gain_high:.2f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    report({(c, method): held_out_answers(data / c, method) for c in CORPORA for method in METHODS})


if __name__ == "__main__":
    main()
