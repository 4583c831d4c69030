"""What `train` and `tune` return, and how it is worded in MLflow and Prefect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitecensus.flows import markdown
from sitecensus.pipeline.evaluation.metrics import Evaluation
from sitecensus.pipeline.evaluation.promotion import Decision
from sitecensus.pipeline.evaluation.tuned_parameters import Tuning, hashed
from sitecensus.pipeline.labels import Labels
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.models.search_space import Value

if TYPE_CHECKING:
    from sitecensus.pipeline.evaluation.tuning import Trial

_BEST_TRIALS = 5


@dataclass(frozen=True)
class TrainingResult:
    run_id: str
    line: str
    version: int
    method: MethodName
    source: str
    settings: dict[str, Value]
    """The parameters and options that differ from the method's defaults."""
    sites: int
    pages: int
    sites_without_text: int
    sites_opted_out: int
    """Left out because they say `ai-train=no`."""
    min_visitors: float
    """Labels with fewer visitors are trained on but not scored."""
    evaluation: Evaluation
    decision: Decision
    champion: int | None
    """The version that now answers for the line."""
    default_line: str | None
    """The line that now answers when none is named. None for the starter."""
    trials: "list[Trial]"
    """Those of `tune`, on all sites."""
    tuning_note: str
    """Empty unless some of the sites helped to choose the settings."""

    @property
    def verdict(self) -> str:
        return "promoted" if self.decision.promoted else "refused"

    @property
    def outcome(self) -> str:
        return f"{self.line} v{self.version} {self.verdict}"

    @property
    def title(self) -> str:
        used = recipe(self.method, self.source, self.settings)
        return f"{self.outcome}: {'tuned ' if self.trials else ''}{used}"

    @property
    def trials_caption(self) -> str:
        return (
            f"The best of {len(self.trials)} trials. Unlike the errors above, these picked the "
            "winner, so they flatter it:"
        )

    def trial_table(self) -> tuple[list[str], list[list[object]]]:
        """The best few trials, and the first, which has the method's own values."""
        ranked = sorted(enumerate(self.trials, 1), key=lambda pair: pair[1].relative_error)
        first = self.trials[0]
        rows: list[list[object]] = [
            [
                number,
                *trial.parameters.values(),
                *(f"{errors.model.pooled_rmse:.2f}" for errors in trial.errors.values()),
            ]
            for rank, (number, trial) in enumerate(ranked)
            if rank < _BEST_TRIALS or number == 1
        ]
        return ["trial", *first.parameters, *(f"{name} RMSE" for name in first.errors)], rows

    def details(self) -> str:
        """As Markdown."""
        default = f"the line {self.default_line!r}" if self.default_line else "the starter model"
        in_use = f"version {self.champion}" if self.champion else "no version"
        facts = {
            "Decision": f"version {self.version} is {self.verdict}: {self.decision.reason}",
            "Now in use": f"{in_use} for {self.line!r}. Where no model is named, {default} answers",
            "Labels": f"{self.source!r}, on {self.sites:,} sites with {self.pages:,} pages",
            "Method": f"{self.method}, {_listed(self.settings) or 'with its defaults'}",
        }
        parts = [markdown.facts(facts), markdown.errors(self.evaluation, self.min_visitors)]
        if self.tuning_note:
            parts.append(self.tuning_note)
        if self.trials:
            parts += [self.trials_caption, markdown.table(*self.trial_table())]
        return "\n\n".join(parts)


def recipe(method: str, source: str, settings: Mapping[str, Value]) -> str:
    return f"{method} on {source} labels, {_listed(settings)}".removesuffix(", ")


def tuning_note(tunings: Sequence[Tuning], labels: Labels) -> str:
    sites = hashed(labels.sites)
    winners = [each.winner for each in tunings if each.winner.seen & sites]
    if not winners:
        return ""
    count = len(sites & frozenset().union(*(each.seen for each in winners)))
    names = ", ".join(sorted({name for each in winners for name in each.parameters}))
    return (
        f"{count:,} of the sites helped to choose {names}, so each is scored with the values "
        "that were chosen without it."
    )


def _listed(settings: Mapping[str, Value]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())
