"""What a study found, in plain sentences. A difference counts only if its t-test says so."""

from collections.abc import Iterator, Sequence

from pipeline.audience.evaluation import Comparison
from pipeline.audience.study.experiments import BEST, COUPLED, LINEAR_SMOOTHED, Cell
from pipeline.audience.study.results import Section, Study
from pipeline.audience.study.scores import SOURCES, ByAttribute, Outcome

SIGNIFICANT = 0.05


def findings(study: Study) -> list[tuple[str, str]]:
    """A topic and what was found about it, most important first."""
    done: dict[Section, Outcome] = {
        name: found
        for name, found in study.outcomes.items()
        if isinstance(found, Outcome) and found.attributes
    }
    writers = (_ladder, _features, _headings, _lengths, _sizes, _weights, _sources, _protocols)
    names: tuple[Section, ...] = (
        *("ladder", "features", "headings", "lengths"),
        *("sizes", "weights", "sources", "protocols"),
    )
    return [
        finding
        for name, write in zip(names, writers, strict=True)
        if name in done
        for finding in write(done[name])
    ]


def effect(test: ByAttribute) -> str:
    """Completes a sentence whose subject is the change that was tested."""
    lower, higher, unclear = [], [], []
    for attribute, comparison in test.items():
        if comparison.p_value >= SIGNIFICANT:
            unclear.append(attribute)
        elif (drop := _drop(comparison)) > 0:
            lower.append(f"{drop:.2f} for {attribute}")
        else:
            higher.append(f"{-drop:.2f} for {attribute}")
    parts = [f"lowers the error by {_listed(lower)}"] if lower else []
    parts += [f"raises {'it' if lower else 'the error'} by {_listed(higher)}"] if higher else []
    if not parts:
        return "makes no clear difference"
    return " and ".join(parts) + (
        f", with no clear change for {_listed(unclear)}" if unclear else ""
    )


def _ladder(found: Outcome) -> Iterator[tuple[str, str]]:
    errors = found.scores[Cell(BEST)].errors
    ours = _listed([f"{e.model.per_site_rmse:.2f} points for {name}" for name, e in errors.items()])
    gain = f"Against giving every site the average audience, it {effect(errors)}."
    yield "Accuracy", f"On sites that it has not seen, the default model is off by {ours}. {gain}"
    paper = effect(found.scores[Cell(COUPLED)].errors)
    step = effect(found.tests[Cell(BEST), Cell(COUPLED)])
    yield (
        "The paper's method",
        f"Against the average audience, it {paper}. Moving from it to the default model {step}.",
    )


def _features(found: Outcome) -> Iterator[tuple[str, str]]:
    text = Cell("T", "page level")
    changes = {
        Cell("T", "site level"): "Training its SVR on whole sites instead of pages",
        Cell("TH", "page level"): "Giving titles and headings extra weight",
        Cell("THS", "page level"): "Adding page structure as well",
    }
    tested = [(name, found.tests.get((cell, text))) for cell, name in changes.items()]
    yield "Features", " ".join(f"{name} {effect(test)}." for name, test in tested if test)


def _headings(found: Outcome) -> Iterator[tuple[str, str]]:
    change = effect(found.tests[Cell("TH"), Cell("T")])
    yield "Headings", f"On pages that are rich in headings, giving them extra weight {change}."


def _lengths(found: Outcome) -> Iterator[tuple[str, str]]:
    ((long, short), testing), (_, training) = found.tests.items()
    yield (
        "Page length",
        f"Predicting from pages of {long.column} words instead of {short.column} "
        f"{effect(testing)}. Training on the longer pages {effect(training)}.",
    )


def _sizes(found: Outcome) -> Iterator[tuple[str, str]]:
    (few, _), *_, (many, _) = found.scores
    training = effect(found.tests[Cell(many, many), Cell(few, many)])
    testing = effect(found.tests[Cell(many, many), Cell(many, few)])
    yield (
        "Pages a site",
        f"Training on {many} pages a site instead of {few} {training}. "
        f"Predicting from {many} instead of {few} {testing}.",
    )


def _weights(found: Outcome) -> Iterator[tuple[str, str]]:
    change = effect(found.tests[Cell(LINEAR_SMOOTHED), Cell("Average")])
    yield "Links", f"Weighing pages by the links that other sites give them {change}."


def _sources(found: Outcome) -> Iterator[tuple[str, str]]:
    def gaps(cell: Cell) -> str:
        return _listed([f"{found.rmse(cell, name):.2f} for {name}" for name in found.attributes])

    yield (
        "Label sources",
        f"The two sources differ from each other by {gaps(SOURCES)}. The default model differs "
        f"from the one that it was not trained on by {gaps(Cell(BEST, 'second source'))}.",
    )


def _protocols(found: Outcome) -> Iterator[tuple[str, str]]:
    change = effect(found.tests[Cell(BEST, "paper"), Cell(BEST, "usual")])
    yield "Fewer labels", f"Training the default model on one fold, as the paper does, {change}."


def _drop(comparison: Comparison) -> float:
    return comparison.baseline.per_site_rmse - comparison.model.per_site_rmse


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
