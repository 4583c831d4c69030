"""Pages saved by other tools: web archives, mirrored folders and JSON Lines."""

import io
import json
import zipfile
from collections.abc import Iterator
from os import PathLike
from pathlib import Path, PurePath

from sitecensus.pipeline.addresses import as_url, host_of
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.records import RawPage, Redirect
from sitecensus.pipeline.inputs.compression import open_bytes, open_member
from sitecensus.pipeline.inputs.file_kinds import HEAD_BYTES, file_kind
from sitecensus.pipeline.inputs.html_folders import MAX_PAGE_BYTES
from sitecensus.pipeline.inputs.mirrors import read_mirror
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.inputs.warc import read_warc

MAX_LINE_BYTES = 4 * MAX_PAGE_BYTES
_ARCHIVE_SUFFIXES = {".warc", ".wet", ".wacz"}
_LINES_SUFFIXES = {".jsonl", ".ndjson"}
# A download of several crawls is a WACZ file of WACZ files.
_MAX_ZIP_DEPTH = 2


def read_pages(path: str | PathLike[str]) -> Iterator[RawPage | Redirect]:
    """Stream the pages of a web archive, a JSON Lines file, a mirror, or a folder of such files."""
    path = Path(path)
    is_empty = True
    for page in _read_folder(path) if path.is_dir() else _read_file(path):
        is_empty = False
        yield page
    if is_empty:
        raise InputError(path, "holds no web pages")


def _has_suffix(name: PurePath, suffixes: set[str]) -> bool:
    """Not an index of such a file, nor the hidden twin that macOS gives it."""
    own = [suffix.lower() for suffix in name.suffixes]
    is_index = bool({".cdx", ".cdxj", ".idx", ".md5", ".sha256"}.intersection(own))
    return not suffixes.isdisjoint(own) and not is_index and not name.name.startswith(".")


def _read_folder(folder: Path) -> Iterator[RawPage | Redirect]:
    for path in sorted(folder.iterdir()):
        if path.is_file() and _has_suffix(path, _ARCHIVE_SUFFIXES | _LINES_SUFFIXES):
            yield from _read_file(path)
        elif path.is_dir() and not named_site(path.name):
            # Crawlers keep archives in folders of their own, and logs as JSON Lines beside them.
            for below in sorted(path.rglob("*")):
                if _has_suffix(below, _ARCHIVE_SUFFIXES) and below.is_file():
                    yield from _read_file(below)
    yield from read_mirror(folder)


def _read_file(path: Path) -> Iterator[RawPage | Redirect]:
    with open_bytes(path) as stream:
        yield from _read_stream(str(path), stream, 0)


def _read_stream(name: str, stream: io.BufferedReader, depth: int) -> Iterator[RawPage | Redirect]:
    head = stream.peek(HEAD_BYTES)
    if head.startswith(b"WARC/"):
        yield from read_warc(name, stream)
    elif head.startswith(b"PK\x03\x04") and depth < _MAX_ZIP_DEPTH:
        yield from _read_zip(name, stream, depth)
    elif (kind := file_kind(head)) in (None, "JSON"):
        yield from _read_json_lines(name, stream)
    elif kind == "HTML":
        advice = "put it in a folder named for its site, like example.com, and name the folder"
        raise InputError(name, f"this file is one HTML page, with no address: {advice}")
    else:
        raise InputError(name, f"this file is {kind}, not WARC, WACZ, WET or JSON Lines")


def _read_zip(name: str, stream: io.BufferedReader, depth: int) -> Iterator[RawPage | Redirect]:
    """A WACZ file is a zip file of WARC files. Its JSON Lines only list their pages again."""
    try:
        archive = zipfile.ZipFile(stream)
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from None
    for suffixes in _ARCHIVE_SUFFIXES, _LINES_SUFFIXES:
        if members := [
            m for m in archive.infolist() if _has_suffix(PurePath(m.filename), suffixes)
        ]:
            break
    else:
        if "[Content_Types].xml" in archive.namelist():
            raise InputError(name, "this file is an Office document, not a web archive")
        raise InputError(name, "this zip file holds no WARC or JSON Lines file: unpack it first")
    for member in members:
        place = f"{name} ({member.filename})"
        with open_member(place, archive, member) as content:
            yield from _read_stream(place, content, depth + 1)


def _read_json_lines(name: str, stream: io.BufferedReader) -> Iterator[RawPage]:
    is_page_list = False
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if line.isspace():
            continue
        try:
            fields = _json_fields(line)
            # The list in a WACZ file starts with a header, and has text only for some pages.
            is_page_list = is_page_list or str(fields.get("format")).startswith("json-pages-")
            if is_page_list and not fields.get("text"):
                continue
            page = _json_page(fields)
        except ValueError as error:
            raise InputError(name, str(error), f"line {number}") from None
        yield page


def _json_fields(line: bytes) -> dict[str, object]:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(f"a line may hold {MAX_LINE_BYTES >> 20} MiB")
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not WARC, nor UTF-8 JSON with one object a line ({error})") from None
    if not isinstance(record, dict):
        raise ValueError("each line must be one JSON object")
    return {name.lower(): value for name, value in record.items()}


def _json_page(fields: dict[str, object]) -> RawPage:
    url, html, title, text = (
        _text_field(fields, name) for name in ("url", "html", "title", "text")
    )
    if not url:
        raise ValueError("'url' is missing")
    url = as_url(url.strip())
    host_of(url)
    if html:
        return RawPage(url, html)
    if not fields.keys() & {"html", "text"}:
        raise ValueError("needs 'html', or 'title' and 'text'")
    return RawPage(url, text, title)


def _text_field(fields: dict[str, object], name: str) -> str:
    if (value := fields.get(name)) is None:
        return ""
    if not isinstance(value, str):
        raise ValueError(f"{name!r} must be text")
    # JSON can spell half of a surrogate pair, which no encoding can store.
    return value if value.isascii() else value.encode(errors="replace").decode()
