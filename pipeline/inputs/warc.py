"""The pages and redirects in a WARC file, or the texts in a WET file, which has the same format."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from fastwarc.warc import ArchiveIterator, HeaderMap, WarcRecord, WarcRecordType

from sitecensus.pipeline.addresses import host_of
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.decoding import decode_html
from sitecensus.pipeline.html.records import RawPage, Redirect
from sitecensus.pipeline.inputs.file_kinds import HTML_START
from sitecensus.pipeline.inputs.html_folders import MAX_PAGE_BYTES

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_WITHOUT_HTTP = (WarcRecordType.resource, WarcRecordType.conversion)
_REDIRECTS = (301, 302, 303, 307, 308)
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+[ \t]*[;\r\n]")

log = logging.getLogger(__name__)


def read_warc(path: str, stream: io.BufferedReader) -> Iterator[RawPage | Redirect]:
    """A damaged file is an error. A server's faulty answer is logged and passed over."""
    number = 1
    try:
        for record in ArchiveIterator(stream, parse_http=False):
            length = record.content_length
            url = (record.headers.get("WARC-Target-URI") or "").strip("<>")  # wget adds these
            content_type = (record.headers.get("Content-Type") or "").lower()
            is_response = record.record_type == WarcRecordType.response and record.is_http
            is_wanted = is_response or _is_bare_page(record, url, content_type)
            message = record.reader.read(MAX_PAGE_BYTES) if is_wanted else b""
            if len(message) + record.consume() < length or "Content-Length" not in record.headers:
                raise EOFError("it ends inside this record")
            if is_wanted:
                try:
                    page = (
                        _page(url, message)
                        if is_response
                        else _bare_page(url, message, content_type)
                    )
                    if page:
                        yield page
                except (OSError, ValueError) as error:
                    log.warning("%s, record %d: skipped: %s", path, number, error)
            number += 1
    except (OSError, EOFError) as error:
        cause = f"the file is damaged or cut short ({error})"
        raise InputError(path, cause, f"record {number}") from None


def _is_bare_page(record: WarcRecord, url: str, content_type: str) -> bool:
    """A page saved without its HTTP headers, or a page's text. Crawlers file their logs so too."""
    is_text = record.record_type == WarcRecordType.conversion and content_type.startswith(
        "text/plain"
    )
    is_html = record.record_type in _WITHOUT_HTTP and content_type.startswith(_HTML_TYPES)
    return (is_text or is_html) and url.lower().startswith(("http://", "https://"))


def _bare_page(url: str, body: bytes, content_type: str) -> RawPage:
    host_of(url)
    title = None if content_type.startswith(_HTML_TYPES) else ""
    return RawPage(url, decode_html(body, content_type), title)


def _page(url: str, message: bytes) -> RawPage | Redirect | None:
    host_of(url)
    response = _response(message)
    response.parse_http("none", quirks_mode=True)
    headers = response.http_headers
    if headers.status_code in _REDIRECTS and (location := headers.get("Location")):
        target = urljoin(url, location)
        with suppress(ValueError):  # a redirect to an app or to mail leads to no page
            host_of(target)
            return Redirect(url, target, is_permanent=headers.status_code in (301, 308))
    content_type = headers.get("Content-Type") or ""
    if headers.status_code != 200 or not content_type.lower().startswith(_HTML_TYPES):
        return None
    return RawPage(url, decode_html(_body(message, response.reader.read(), headers), content_type))


def _body(message: bytes, stored: bytes, headers: HeaderMap) -> bytes:
    """Archivers often store a body decoded, or only unchunked, under its original headers."""
    is_encoded = "Content-Encoding" in headers or "Transfer-Encoding" in headers
    if not is_encoded or HTML_START.match(stored):
        return stored
    response = _response(message)
    response.parse_http("all" if _CHUNK_SIZE.match(stored) else "content", quirks_mode=True)
    return response.reader.read(MAX_PAGE_BYTES)


def _response(message: bytes) -> WarcRecord:
    record = WarcRecord()
    record.init_headers(WarcRecordType.response)
    record.is_http = True
    record.set_bytes_content(message)
    return record
