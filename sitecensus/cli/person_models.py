"""`sitecensus history train` and `predict`, which work on many people's visits."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sitecensus import history
from sitecensus.cli.output import Format, note, print_rows, print_table, say


def train(
    *,
    people: Path | None = None,
    visits: Path | None = None,
    donations: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    method: str = "best",
    ontology: str | None = None,
    target_error: float = 0.01,
    compare_layers: bool = False,
) -> None:
    """Cross-validate a person model, then fit it on everyone.

    Example: sitecensus history train --people people.csv --visits visits.csv

    Args:
        people: A table of person, gender, age and optionally fold.
        visits: A table of person, site or url, and optionally title and visits.
        donations: Files written by `history donate`, or folders of them.
        method: best, or the paper's network.
        ontology: By default interests for best, and shopping for paper.
        target_error: The mean squared error at which the paper's network stops.
        compare_layers: Also run the paper's comparison of hidden layers.
    """
    result = history.train(
        people,
        visits,
        donations=donations,
        method=method,
        ontology=ontology,
        target_error=target_error,
        compare_layers=compare_layers,
    )
    print_table(
        ["Method", "Attribute", "Accuracy", "Log loss", "Calibration error"],
        [(*s[:2], f"{s[2]:.1%}", f"{s[3]:.3f}", f"{s[4]:.1%}") for s in result.scores],
    )
    if result.layer_trials:
        say()
        trials = [(hidden, epochs, f"{error:.4f}") for hidden, epochs, error in result.layer_trials]
        print_table(["Hidden layers", "Epochs", "Error"], trials)
    say(f"\nStored the {method!r} person model of {result.people:,} people. Run {result.run_id}")
    if result.left_out:
        note(f"Left out {result.left_out:,} people without visits, a gender or an age.")


def predict(
    *, visits: Path, format: Format = "table", method: str | None = None, model: str | None = None
) -> None:
    """Print the probable gender and age of each person in a table of visits.

    Example: sitecensus history predict --visits visits.csv --format csv

    Args:
        visits: A table of person, site or url, and optionally title and visits.
        format: How to print the rows.
        method: Which trained person model to use. By default, the one trained last.
        model: Guess from this site model, in place of a person model.
    """
    result = history.predict(visits, method=method, model=model)
    note(result.basis)

    def cell(share: float | None) -> object:
        return share and (f"{share:.0%}" if format == "table" else round(share, 6))

    rows = (
        [person, *(cell(guess.shares.get(g)) for g in result.groups), guess.status, guess.sites]
        for person, guess in result.people.items()
    )
    print_rows(["person", *result.groups, "status", "sites"], rows, format)
