"""Trying sitecensus on made-up data: the demo, and the tutorials' files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sitecensus.api.keeping import forget, site_rows
from sitecensus.api.predicting import find_predictions
from sitecensus.api.training import run
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.outputs import atomic_file, write_table
from sitecensus.pipeline.settings import Settings
from sitecensus.predictions import Predictions
from sitecensus.synthetic.samples import sample_files
from sitecensus.synthetic.server import serving
from sitecensus.synthetic.web import generate_web

if TYPE_CHECKING:
    from sitecensus.flows.training_result import TrainingResult

SITES, UNSEEN_SITES = 84, 4
_SETTINGS = ("SITECENSUS_", "MLFLOW_TRACKING_URI", "PREFECT_API_URL")


@dataclass(frozen=True)
class DemoResult:
    """Its figures are synthetic, and say nothing about accuracy on real sites."""

    home: Path
    training: "TrainingResult"
    predictions: Predictions
    report: Path


def demo(method: MethodName = "best") -> DemoResult:
    """Generate a small web, serve it on loopback, and run the real flow in a home of its own."""
    home = Settings().folder("demo")
    sites, labels, report = home / "sites.csv", home / "labels.csv", home / "report.html"
    with _only_setting(home), serving() as server:
        web = generate_web(server.suffix, SITES)
        server.pages = web.pages
        # An earlier demo's sites were on another port.
        forget(*(row.site for row in site_rows(None)))
        known = web.labels.take(range(UNSEEN_SITES, SITES))
        write_table(sites, ["rank", "site"], enumerate(known.sites, 1))
        rows = zip(known.sites, known.visitors, *known.shares.T, strict=True)
        write_table(labels, ["site", "visitors", *known.groups], rows)
        training = run(sites, labels, method=method, delay=0, allow_private=True)
        predictions = find_predictions(
            web.labels.sites[:UNSEEN_SITES], report=report, delay=0, allow_private=True
        )
    return DemoResult(home, training, predictions, report)


def write_samples(folder: str | Path) -> list[Path]:
    """Write the tutorials' synthetic files. A different file of the same name is never replaced."""
    contents = {Path(folder, name): text.encode() for name, text in sample_files().items()}
    for path, content in contents.items():
        if path.is_file() and path.read_bytes() != content:
            raise InputError(path, "already exists and is not the sample; name another folder")
    for path, content in contents.items():
        with atomic_file(path) as draft:
            draft.write_bytes(content)
    return list(contents)


@contextmanager
def _only_setting(home: Path) -> Iterator[None]:
    """Keep the demo out of the user's database, registry and cluster."""
    before = dict(os.environ)
    for name in before.keys() - {"SITECENSUS_POSTGRES_BINARIES"}:
        # Settings are read in either case.
        if name.upper().startswith(_SETTINGS):
            del os.environ[name]
    os.environ["SITECENSUS_HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["SITECENSUS_HOME"]
        os.environ.update(before)
