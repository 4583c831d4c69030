"""Estimates from a crawl that is still under way, for someone who is waiting."""

from collections.abc import Callable, Sequence
from time import monotonic

from sqlalchemy import Engine

from sitecensus.pipeline.features.words import stem
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.predictor import estimate_entries

MAX_SITES = 5
FIRST_PAUSE_SECONDS = 3

Show = Callable[[Estimate], None]


class Provisional:
    """Shows the first few entries at their first page, then ever less often."""

    def __init__(
        self, engine: Engine, model: AudienceModel, entries: Sequence[str], show: Show
    ) -> None:
        self._engine, self._model, self._show = engine, model, show
        self._pages_shown = dict.fromkeys(entries[:MAX_SITES], 0)
        self._due, self._pause = 0.0, FIRST_PAUSE_SECONDS

    def update(self, pages_stored: int) -> None:
        if not pages_stored:
            stem("waiting")  # The stemmer loads while the crawler asks for robots.txt.
        if not pages_stored or monotonic() < self._due:
            return
        entries = list(self._pages_shown)
        for one in estimate_entries(self._engine, self._model, entries, provisional=entries):
            if one.shares and one.pages > self._pages_shown[one.site]:
                self._pages_shown[one.site] = one.pages
                self._show(one)
        self._due = monotonic() + self._pause
        self._pause *= 2
