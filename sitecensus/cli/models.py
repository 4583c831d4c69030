"""The `models` commands."""

from pathlib import Path

from cyclopts import App

import sitecensus
from sitecensus.cli.output import Format, print_rows, say

models_app = App(name="models", help="List, promote, roll back, export and import models.")


@models_app.command(name="list")
def list_models(*, format: Format = "table") -> None:
    """List the registered versions, and why each was or was not promoted.

    Example: sitecensus models list
    """
    versions = sitecensus.list_models()
    print_rows(list(versions), versions.itertuples(index=False), format)


@models_app.command
def promote(version: int, /) -> None:
    """Make a version the champion.

    Example: sitecensus models promote 3
    """
    sitecensus.promote(version)
    say(f"Version {version} is now the champion.")


@models_app.command
def rollback() -> None:
    """Restore the version that the champion replaced.

    Example: sitecensus models rollback
    """
    say(f"Version {sitecensus.roll_back()} is the champion again.")


@models_app.command(version_flags=[])
def export(file: Path, /, *, version: int | None = None) -> None:
    """Write a model as one file of JSON and arrays.

    Example: sitecensus models export model.zip --version 3

    Args:
        file: The file to write.
        version: By default, the champion.
    """
    sitecensus.export_model(file, version)
    say(f"Wrote {file}.")


@models_app.command(name="import")
def import_model(file: Path, /) -> None:
    """Register an exported model.

    Example: sitecensus models import model.zip
    """
    version = sitecensus.import_model(file)
    say(f"Registered as version {version}. To use it: sitecensus models promote {version}")
