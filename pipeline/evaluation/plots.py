"""Charts of an evaluation, as figures that need no display."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sitecensus.pipeline.evaluation.metrics import Evaluation
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold

_MODEL, _BASELINE = "#2563a8", "#b4b9c0"
_PANELS_A_ROW = 4


def evaluation_figures(out_of_fold: OutOfFold, evaluation: Evaluation) -> dict[str, Figure]:
    """Every chart, under a name fit for a file."""
    return {
        "predicted_against_actual": predicted_against_actual(out_of_fold),
        "error_by_group": error_by_group(evaluation),
        "error_distribution": error_distribution(out_of_fold),
    }


def predicted_against_actual(out_of_fold: OutOfFold) -> Figure:
    figure = Figure()
    # Small samples are noisy, so they get small dots.
    sizes = np.nan_to_num(np.sqrt(out_of_fold.labels.visitors), nan=6).clip(2, 30)
    for column, axes in _panels(figure, out_of_fold.labels.groups):
        actual, predicted = out_of_fold.labels.shares[:, column], out_of_fold.predicted[:, column]
        axes.scatter(100 * predicted, 100 * actual, sizes, _MODEL, alpha=0.4, linewidths=0)
        axes.axline((100 * predicted.mean(),) * 2, slope=1, color=_BASELINE, linewidth=1)
    _label(figure, "Predicted share, out of fold (%)", "Labelled share (%)")
    return figure


def error_by_group(evaluation: Evaluation) -> Figure:
    errors, rows = evaluation.groups.values(), np.arange(len(evaluation.groups))
    figure = Figure((7, 1.4 + 0.45 * len(rows)), layout="constrained")
    axes = figure.add_subplot()
    axes.barh(rows - 0.2, [e.baseline for e in errors], 0.4, color=_BASELINE, label="Training mean")
    axes.barh(rows + 0.2, [e.model for e in errors], 0.4, color=_MODEL, label="Model")
    axes.set_yticks(rows, list(evaluation.groups), parse_math=False)
    axes.set_xlabel("Mean absolute error (points)")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def error_distribution(out_of_fold: OutOfFold) -> Figure:
    figure = Figure()
    for column, axes in _panels(figure, out_of_fold.labels.groups):
        predicted = np.stack([out_of_fold.baseline[:, column], out_of_fold.predicted[:, column]])
        errors = 100 * (predicted - out_of_fold.labels.shares[:, column])
        errors = errors[:, ~np.isnan(errors[0])]
        bins = np.histogram_bin_edges(errors, 25)
        of_mean, of_model = (np.histogram(each, bins)[0] for each in errors)
        axes.stairs(of_mean, bins, color=_BASELINE, fill=True, label="Training mean")
        axes.stairs(of_model, bins, color=_MODEL, linewidth=1.5, label="Model")
    labelled = figure.axes[0].get_legend_handles_labels()
    figure.legend(*labelled, loc="upper right", ncols=2, frameon=False)
    _label(figure, "Predicted less labelled share (points)", "Sites")
    return figure


def search_progress(relative_errors: Sequence[float]) -> Figure:
    figure, numbers = Figure((7, 3.5), layout="constrained"), range(1, len(relative_errors) + 1)
    axes, lowest = figure.add_subplot(), np.minimum.accumulate(relative_errors)
    axes.plot(numbers, relative_errors, "o", color=_BASELINE, label="Trial")
    axes.step(numbers, lowest, where="post", color=_MODEL, label="Best so far")
    axes.set(xlabel="Trial", ylabel="RMSE over the training mean's")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def _panels(figure: Figure, groups: tuple[str, ...]) -> Iterator[tuple[int, Axes]]:
    """Margins are fixed, in inches, since working them out takes longer than drawing."""
    across, down = min(len(groups), _PANELS_A_ROW), -(-len(groups) // _PANELS_A_ROW)
    width, height = 0.6 + 2.7 * across, 0.8 + 2.6 * down
    figure.set_size_inches(width, height)
    figure.subplots_adjust(left=0.95 / width, right=1 - 0.2 / width, wspace=0.3)
    figure.subplots_adjust(bottom=0.7 / height, top=1 - 0.65 / height, hspace=0.33)
    for column, group in enumerate(groups):
        axes = figure.add_subplot(down, across, column + 1)
        # Income bands have dollar signs, which would be read as mathematics.
        axes.set_title(group, y=1, parse_math=False, fontsize="medium")
        axes.locator_params(nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
        yield column, axes


def _label(figure: Figure, below: str, beside: str) -> None:
    figure.supxlabel(below, y=0.1 / figure.get_figheight())
    figure.supylabel(beside, x=0.1 / figure.get_figwidth())
