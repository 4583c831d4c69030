"""Failures that a user can expect and mend. The command line prints them as one message."""

from pathlib import Path

WORKER_KILLED = "a worker process was killed; if memory ran out, set SITECENSUS_WORKERS lower"


class SiteCensusError(Exception):
    """Any expected failure."""


class InputError(SiteCensusError):
    """A file or value that cannot be used, with where it is and why."""

    def __init__(self, source: Path | str, cause: str, place: str | None = None) -> None:
        super().__init__(source, cause, place)
        self.source, self.cause, self.place = source, cause, place

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return f"{where}: {self.cause}"


class ParameterError(InputError, ValueError):
    """A method's parameter is unknown or out of range. scikit-learn expects a ValueError."""


class NotEnoughDataError(SiteCensusError):
    """Too few labels, sites or pages for the work asked."""


class StoreError(SiteCensusError):
    """The database cannot be reached or used."""


class ModelError(SiteCensusError):
    """A model is missing, damaged or in an unknown format."""


class CrawlError(SiteCensusError):
    """The crawler itself failed, as opposed to a site that it visited."""


class ServerError(SiteCensusError):
    """Prefect, MLflow, Dask or the service cannot be started or reached."""
