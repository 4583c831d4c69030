"""A history as a file: all of it for its owner, or a little of it for a researcher."""

import logging
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from sitecensus.pipeline.errors import InputError, NotEnoughDataError
from sitecensus.pipeline.history.cleaning import clean, is_web_address
from sitecensus.pipeline.history.records import Entry
from sitecensus.pipeline.inputs.browsers.clocks import UNIX_EPOCH
from sitecensus.pipeline.inputs.browsers.reader import History, load_history
from sitecensus.pipeline.outputs import write_table

if TYPE_CHECKING:
    from sitecensus.pipeline.history.donation import Donation

File: TypeAlias = str | PathLike[str]

EXPORT_COLUMNS = ("url", "title", "visits", "last_visit")


def export(
    file: File | None = None, *, output: File | None = None, browser: str | None = None
) -> list[Entry]:
    """Every visited web address, unfiltered, the most recent first.

    Reads `file`, or else the current user's browsers. `output` is readable by its owner alone.
    """
    entries = [e for e in read_own(file, browser, output).entries if is_web_address(e.url)]
    entries.sort(key=lambda entry: entry.last_visit or UNIX_EPOCH, reverse=True)
    if output:
        write_table(Path(output), EXPORT_COLUMNS, map(export_row, entries), private=True)
    return entries


def donate(
    file: File | None = None,
    *,
    gender: str,
    age: int,
    output: File,
    browser: str | None = None,
    drop: Iterable[str] = (),
    review: "Callable[[Donation], Donation | None] | None" = None,
) -> "Donation | None":
    """Write a file for `train` with a gender, an age band and visits by site. Sends nothing.

    `review` sees what would be written, and returns what to write, or None for nothing.
    """
    from sitecensus.pipeline.history.donation import COLUMNS, Donation

    pages, searches, _ = clean(read_own(file, browser, output).entries)
    offered = Donation.of(pages + searches, gender, age)
    offered = offered.without([drop] if isinstance(drop, str) else drop)
    donation = review(offered) if review and offered.sites else offered
    if donation:
        if not donation.sites:
            raise NotEnoughDataError("No well-known public site is left to donate.")
        write_table(Path(output), COLUMNS, donation.rows, private=True)
    return donation


def export_row(entry: Entry) -> tuple[str, str, int, str | None]:
    last_visit = entry.last_visit.isoformat(timespec="seconds") if entry.last_visit else None
    return entry.url, entry.title, entry.visits, last_visit


def read_own(file: File | None, browser: str | None, output: File | None) -> History:
    if file and output and Path(file).resolve() == Path(output).resolve():
        raise InputError(Path(output), "is the history itself; choose another file to write")
    history = load_history(Path(file) if file else None, browser)
    for problem in history.unreadable:
        logging.getLogger(__name__).warning("Left out %s", problem)
    return history
