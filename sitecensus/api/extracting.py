"""Pruning on its own, without the store."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from sitecensus.pipeline.models.methods import MethodName, method_named
from sitecensus.pipeline.stages.extracting import prune_folder


def extract(folder: str | PathLike[str], *, method: MethodName = "best") -> dict[str, str]:
    """The main text of one site's HTML files, by their paths within the folder."""
    return dict(main_texts(Path(folder), method))


def main_texts(folder: Path, method: MethodName) -> Iterator[tuple[str, str]]:
    return ((page.url, page.text) for page in prune_folder(folder, method_named(method).pruner))
