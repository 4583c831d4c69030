"""The HTML files under a folder, told by name or by content."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.decoding import decode_html
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.inputs.file_kinds import HTML_START

MAX_PAGE_BYTES = 16 << 20
HTML_NAME = re.compile(r"\.[xs]?html?$", re.IGNORECASE)


class SavedFile(NamedTuple):
    path: str
    name: str
    """Its path within the folder."""
    size: int


def html_files(folder: Path) -> Iterator[RawPage]:
    """The pages under a folder, with relative paths as URLs."""
    return filter(None, map(read_if_html, list_files(folder)))


def list_files(folder: Path) -> list[SavedFile]:
    """The files that may be pages, in the order of their paths. None is opened."""
    files = []
    folders = [(os.fspath(folder), "")]
    with _naming_failures(folder):
        for path, prefix in folders:
            with os.scandir(path) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if os.access(entry, os.R_OK):
                            folders.append((entry.path, f"{prefix}{entry.name}/"))
                    # wget keeps a copy from before it rewrote links.
                    elif not entry.name.endswith(".orig") and _is_file(entry):
                        size = entry.stat().st_size
                        files.append(SavedFile(entry.path, prefix + entry.name, size))
    return sorted(files, key=lambda file: file.name.split("/"))


def read_if_html(file: SavedFile) -> RawPage | None:
    with _naming_failures(file.path), open(file.path, "rb") as stream:  # noqa: PTH123
        if not (HTML_NAME.search(file.name) or HTML_START.match(stream.peek())):
            return None
        body = decode_html(stream.read(min(file.size, MAX_PAGE_BYTES)))
    return RawPage(os.fsencode(file.name).decode(errors="backslashreplace"), body)


def _is_file(entry: os.DirEntry[str]) -> bool:
    """The entry itself would raise at a link that leads in a circle."""
    return Path(entry).is_file() if entry.is_symlink() else entry.is_file()


@contextmanager
def _naming_failures(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(error.filename or path, error.strerror or str(error)) from None
