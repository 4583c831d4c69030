"""Histories as JSON: Takeout's Chrome history, My Activity, Safari's export and extensions'."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.history.records import Entry
from sitecensus.pipeline.inputs.browsers import exported
from sitecensus.pipeline.inputs.passwords import HOLDS_PASSWORDS, has_password_column
from sitecensus.pipeline.inputs.table import plain_name

MAX_JSON_BYTES = 1 << 29
_LISTS = ("browserhistory", "history", "historyitems", "visits", "items", "entries", "data")
_FIELDS = (
    ("title url", *exported.URL),
    exported.TITLE,
    exported.VISITS,
    exported.TYPED,
    exported.TIME,
    exported.TRANSITION,
)
_COUNT = re.compile(r"[0-9]{1,15}(?:\.0)?")
_GOOGLE_REDIRECT = re.compile(r"https?://www\.google\.[a-z.]+/url\?(?:[^#]*&)?(?:q|url)=([^&#]+)")
_GOOGLE_ADS = re.compile(r"Google\W?(?:Ads|Anzeigen|広告|广告|광고)|An[uú]ncios d. Google")
# My Activity wraps each title in a verb. One in another language is a stray word, and no worse.
_VERB = re.compile(
    r"^(?:Visited|Watched|Viewed|Searched for|Vous avez (?:consulté|regardé|recherché)"
    r"|Has (?:visitado|visto|buscado)|Hai (?:visitato|guardato|cercato)|Gesucht nach:?) "
    r"| (?:aufgerufen|angesehen|besucht|bekeken|bezocht)$"
)
_has_password_key = lru_cache(maxsize=256)(has_password_column)

Record = dict[str, Any]


class JsonHistory(NamedTuple):
    entries: list[Entry]
    is_activity: bool
    """My Activity repeats what Chrome's and YouTube's own files hold."""


def read_json(stream: IO[bytes], source: Path | str, start: bytes, spent: int = 0) -> JsonHistory:
    """`start` has already been read from the stream, and `spent` bytes from the bundle's others."""
    if len(data := start + stream.read(MAX_JSON_BYTES - spent + 1)) > MAX_JSON_BYTES - spent:
        raise InputError(source, f"holds more than the limit of {MAX_JSON_BYTES >> 20} MiB of JSON")
    records = _records(_parsed(data, source), source)
    is_activity = any("titleUrl" in record or "products" in record for record in records)
    return JsonHistory(exported.entries_of(_rows(records, source, is_activity)), is_activity)


def _parsed(data: bytes, source: Path | str) -> object:
    try:
        try:
            return json.loads(data)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            # JSON Lines, as `history export` can write. The lines keep their numbers.
            lines = re.sub(r"\}(?=[ \t\r]*\n\s*\{)", "},", error.doc)
            return json.loads(f"[{lines}]")
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}"
        raise InputError(source, f"is not valid JSON: {error.msg}", place) from None
    except (ValueError, RecursionError):
        raise InputError(source, "is not valid JSON") from None


def _records(document: object, source: Path | str) -> list[Record]:
    if isinstance(document, dict):
        lists = {plain_name(key): own for key, own in document.items() if isinstance(own, list)}
        alone = [document] if "url" in document else None
        document = next((lists[name] for name in _LISTS if name in lists), alone)
    if not isinstance(document, list):
        raise InputError(source, "has no list of visits; name the export's history file")
    return [record if isinstance(record, dict) else {"url": record} for record in document]


def _rows(records: list[Record], source: Path | str, is_activity: bool) -> Iterator[exported.Row]:
    for number, record in enumerate(records, 1):
        if _is_login(record):
            raise InputError(source, HOLDS_PASSWORDS)
        keys = _keys(tuple(record))
        url, title, visits, typed, time, transition = (_text(record.get(key)) for key in keys)
        if is_activity:
            if not url or _GOOGLE_ADS.search(str(record.get("details", ""))):
                continue  # the use of an app, or an advertisement
            title = _VERB.sub("", title.replace("\xa0", " "))
            url = unquote(hop[1]) if (hop := _GOOGLE_REDIRECT.match(url)) else url
        if not url:
            raise InputError(source, "has no url", f"visit {number}")
        if not all(_COUNT.fullmatch(count) for count in (visits, typed) if count):
            raise InputError(source, "has a count that is not a whole number", f"visit {number}")
        count = int(float(visits)) if visits else None
        # Safari lists each hop of a redirect, with where it led.
        if not record.get("destination_url"):
            yield exported.Row(url, title, count, int(float(typed or 0)), time, transition)


def _is_login(record: Record) -> bool:
    """Whether it holds a password at any depth."""
    values: list[object] = [record]
    for value in values:
        if isinstance(value, dict):
            if _has_password_key(tuple(value)):
                return True
            values += value.values()
        elif isinstance(value, list):
            values += value
    return False


@lru_cache(maxsize=256)
def _keys(names: tuple[str, ...]) -> tuple[str, ...]:
    """The record's key for each field of a row."""
    spelled = {plain_name(name): name for name in names}
    return tuple(
        next((spelled[name] for name in map(plain_name, field) if name in spelled), "\0")
        for field in _FIELDS
    )


def _text(value: object) -> str:
    # JSON can hold half of a surrogate pair, where a title was cut short.
    text = str(value) if isinstance(value, str | int | float) else ""
    return text if text.isascii() else text.encode(errors="replace").decode()
