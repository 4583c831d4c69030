"""Importing pages and labels into the store."""

import logging
from dataclasses import dataclass
from itertools import chain
from os import PathLike

from sitecensus.pipeline import intake
from sitecensus.pipeline.errors import NotEnoughDataError
from sitecensus.pipeline.inputs.labels import read_labels
from sitecensus.pipeline.inputs.page_weights import read_page_weights
from sitecensus.pipeline.inputs.panel import panel_labels, read_people, read_visits
from sitecensus.pipeline.inputs.saved_pages import read_pages
from sitecensus.pipeline.inputs.table import TableSource
from sitecensus.pipeline.intake import ImportSummary
from sitecensus.pipeline.labels import Labels
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.inlinks import save_page_weights
from sitecensus.pipeline.store.labels import DEFAULT_SOURCE, save_labels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportedLabels(Labels):
    """The labels that were read, and what they displaced."""

    replaced: int
    """Sites that had figures for the same attributes in the source."""
    removed: int
    """Sites that the source no longer holds."""


def import_labels(
    file: TableSource, *, source: str = DEFAULT_SOURCE, replace: bool = False
) -> ImportedLabels:
    """Add audience figures to a label source; with `replace`, in place of all that it holds."""
    return _saved(read_labels(file), source, replace)


def import_panel(
    people: TableSource, visits: TableSource, *, source: str = "panel", min_visitors: int = 5
) -> ImportedLabels:
    """Compute labels from a browsing panel, replacing the source. No person is stored."""
    panel, seen = read_people(people), read_visits(visits)
    ids = {person.id for person in panel}
    strangers = [visit.person for visit in seen if visit.person not in ids]
    if len(strangers) == len(seen):
        raise NotEnoughDataError("no visit is by one of the people; do both files spell ids alike?")
    if not (labels := panel_labels(panel, seen, min_visitors)):
        raise NotEnoughDataError(f"no site has {min_visitors} visitors; lower --min-visitors")
    if strangers:
        log.warning(
            "left out %d visits by unknown people, such as %r", len(strangers), strangers[0]
        )
    return _saved(labels, source, replace=True)


def import_pages(*paths: str | PathLike[str]) -> ImportSummary:
    """Store the pages of WARC files, mirrored folders or JSON Lines: all of them, or none."""
    return intake.import_pages(open_store(), chain.from_iterable(map(read_pages, paths)))


def import_weights(file: TableSource) -> tuple[int, int]:
    """Store inlink counts or page views. Returns how many were read, and the pages reached."""
    weights = read_page_weights(file)
    with open_store().begin() as connection:
        reached = save_page_weights(connection, weights)
    return len(weights), len(reached)


def _saved(labels: Labels, source: str, replace: bool) -> ImportedLabels:
    with open_store().begin() as connection:
        lost = save_labels(connection, source, labels, replace)
    lost.warn()
    return ImportedLabels(**vars(labels), replaced=lost.replaced, removed=lost.removed)
