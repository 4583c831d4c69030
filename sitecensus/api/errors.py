"""What can go wrong: with a call, and with one site."""

from pipeline.errors import InputError, SiteCensusError
from pipeline.status import Status

__all__ = ["InputError", "SiteCensusError", "Status"]
