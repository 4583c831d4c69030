"""The command that shows where a line's models fail."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import sitecensus
from sitecensus.cli.flags import by_name, with_flags
from sitecensus.cli.output import print_list, say
from sitecensus.cli.summaries import print_evaluation
from sitecensus.pipeline.diagnosis_options import DiagnosisOptions

_Parameters = Annotated[list[str] | None, Parameter(name="--set", group="Diagnosis options")]


@with_flags(DiagnosisOptions)
def diagnose(
    *, report: Path = Path("diagnosis.html"), set: _Parameters = None, **options: Any
) -> None:
    """Show where a model fails and what more labels would buy, as an HTML report.

    Example: sitecensus diagnose --name vendor --report diagnosis.html

    Args:
        report: Where to write the report.
    """
    result = sitecensus.diagnose(report, set=by_name(set), **options)
    found = result.diagnosis
    say(f"\nDiagnosed {result.line!r}: {result.recipe}.")
    print_evaluation(found.evaluation, found.min_visitors)
    if result.tuning_note:
        say(result.tuning_note + "\n")
    print_list("Findings", [f"{topic}. {text}" for topic, text in found.findings().items()])
    say(f"\nThe report, with the worst sites and their evidence: {report}")
