"""Pruning on its own."""

from pathlib import Path

from sitecensus.cli.output import print_rows
from sitecensus.pipeline.models.methods import MethodName


def extract(folder: Path, /, *, method: MethodName = "best") -> None:
    """Print the main text of one site's HTML files, as JSON Lines.

    Example: sitecensus extract mirror/example.com > text.jsonl

    Args:
        folder: The site's *.html files, at any depth.
        method: Whose pruning to use.
    """
    from sitecensus.api.extracting import main_texts

    print_rows(["path", "text"], main_texts(folder, method), "jsonl")
