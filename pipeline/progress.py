"""Progress of long work, on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, steps: int = 1, note: str | None = None) -> None: ...


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Advance]:
    """A live bar with the time left on a terminal; one closing line anywhere else."""
    from rich import progress as bars
    from rich.console import Console

    columns = [bars.TextColumn("{task.description}", markup=False)]
    counted = [bars.BarColumn(20), bars.MofNCompleteColumn()] if total is not None else []
    timed = (
        bars.TimeRemainingColumn(elapsed_when_finished=True) if total else bars.TimeElapsedColumn()
    )
    noted = bars.TextColumn("{task.fields[note]}", markup=False)
    with bars.Progress(
        *columns, *counted, timed, noted, console=Console(stderr=True), redirect_stdout=False
    ) as display:
        task = display.add_task(title.ljust(22), total=total, note="")

        def advance(steps: int = 1, note: str | None = None) -> None:
            display.advance(task, steps)
            if note is not None:
                display.update(task, note=note)

        yield advance
