"""Writing tables and files, whole or not at all."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from sitecensus.pipeline.errors import InputError

if TYPE_CHECKING:
    import pyarrow

Rows = Iterable[Sequence[object]]
TextFormat = Literal["csv", "jsonl"]

_TEXT_FORMATS: dict[str, TextFormat] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*(?:[eE][+-]?\d+)?%?")
# Text from a page could otherwise carry escape sequences to a terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_PARQUET_BATCH_ROWS = 10_000


@contextmanager
def atomic_file(path: Path, private: bool = False) -> Iterator[Path]:
    """An empty file to fill, which replaces `path` only if the block succeeds.

    A `private` file is readable by its owner alone, and a replaced file keeps its permissions.
    """
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a pipe or a device such as /dev/stdout must not be replaced
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}")
        kept_mode = target.stat().st_mode & 0o777 if target.exists() and not private else None
        draft.touch(0o666 if kept_mode is None and not private else 0o600, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if kept_mode is not None:
                draft.chmod(kept_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror or error}") from error


def write_table(path: Path, columns: Sequence[str], rows: Rows, *, private: bool = False) -> int:
    """Stream rows to CSV, JSON Lines or Parquet, by the path's suffix. Returns how many."""
    suffix = path.suffix.lower()
    if suffix != ".parquet" and suffix not in _TEXT_FORMATS:
        raise InputError(path, "the name must end in .csv, .jsonl or .parquet")
    with atomic_file(path, private) as draft:
        if suffix == ".parquet":
            return _write_parquet(draft, columns, rows)
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            return write_rows(stream, columns, rows, _TEXT_FORMATS[suffix])


def write_rows(stream: TextIO, columns: Sequence[str], rows: Rows, format: TextFormat) -> int:
    """Write rows as CSV or JSON Lines; None and NaN are empty or null. Returns how many."""
    count = 0
    if format == "csv":
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        for row in rows:
            writer.writerow(map(_csv_cell, row))
            count += 1
    else:
        for row in rows:
            stream.write(json_text(dict(zip(columns, map(_plain, row), strict=True))) + "\n")
            count += 1
    return count


def json_text(value: object) -> str:
    """One line of JSON. The encoder leaves the control characters above 31 as they are."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value))


def _plain(cell: object) -> object:
    """A NumPy scalar as Python's own, and None for a number that is missing."""
    if hasattr(cell, "item"):
        cell = cell.item()
    return None if isinstance(cell, float) and not isfinite(cell) else cell


def _csv_cell(cell: object) -> object:
    if not isinstance(cell, str):
        return _plain(cell)
    looks_like_formula = _FORMULA.match(cell)
    if _CONTROL.search(cell):
        # The csv module quotes only its own line end, and a bare \r would start a new row.
        cell = _CONTROL.sub(" ", cell.replace("\r\n", "\n").replace("\r", "\n"))
        looks_like_formula = looks_like_formula or _FORMULA.match(cell)
    # A spreadsheet would run it; the apostrophe marks it as text.
    return f"'{cell}" if looks_like_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> int:
    import pyarrow
    import pyarrow.parquet

    count, writer = 0, None
    try:
        for batch in _arrow_batches(columns, rows):
            if writer is None:
                writer = pyarrow.parquet.ParquetWriter(path, batch.schema, compression="zstd")
            elif batch.schema != writer.schema:
                # Types come from the values: a column that was empty so far has just got one.
                schemas = [writer.schema, batch.schema]
                schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
                if schema != writer.schema:
                    writer.close()
                    written = pyarrow.parquet.ParquetFile(pyarrow.py_buffer(path.read_bytes()))
                    writer = pyarrow.parquet.ParquetWriter(path, schema, compression="zstd")
                    for earlier in written.iter_batches(_PARQUET_BATCH_ROWS):
                        writer.write(earlier.cast(schema))
            writer.write(batch.cast(writer.schema))
            count += len(batch)
    finally:
        if writer is not None:
            writer.close()
    return count


def _arrow_batches(columns: Sequence[str], rows: Rows) -> Iterator["pyarrow.RecordBatch"]:
    """At least one batch, so that a table without rows keeps its columns."""
    import pyarrow

    remaining = iter(rows)
    while True:
        batch = list(islice(remaining, _PARQUET_BATCH_ROWS))
        cells = zip(*batch, strict=True) if batch else [()] * len(columns)
        arrays = [pyarrow.array(column, from_pandas=True) for column in cells]
        yield pyarrow.record_batch(arrays, names=list(columns))
        if len(batch) < _PARQUET_BATCH_ROWS:
            return
