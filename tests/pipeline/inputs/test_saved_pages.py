import gzip
import zlib

import brotli
import pytest

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.decoding import decode_html
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.inputs.html_folders import html_files
from sitecensus.pipeline.inputs.saved_pages import Redirect, read_pages
from sitecensus.pipeline.zstandard import zstd
from tests.pipeline.inputs.test_table import workbook, zipped

URL = "http://a.test/x"
HTML = "<!doctype html><p>Привет"
BODY = HTML.encode("koi8-r")


def response(body=BODY, headers="", status=200, kind="Text/HTML; charset=koi8-r"):
    message = f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\n{headers}\r\n".encode() + body
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: <{URL}>\r\n"
        f"Content-Type: application/http;msgtype=response\r\nContent-Length: {len(message)}\r\n\r\n"
    )
    return head.encode() + message + b"\r\n\r\n"


def chunked(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


CHUNKED, GZIP = "Transfer-Encoding: chunked\r\n", "Content-Encoding: gzip\r\n"
STORED = {
    "plain": response(),
    "chunked": response(chunked(BODY), CHUNKED),
    "chunked gzip": response(chunked(gzip.compress(BODY)), CHUNKED + GZIP),
    "deflate": response(zlib.compress(BODY), "Content-Encoding: deflate\r\n"),
    "brotli": response(brotli.compress(BODY), "content-encoding: br\r\n"),
    "zstd": response(zstd.compress(BODY), "Content-Encoding: zstd\r\n"),
    "stored decoded": response(BODY, CHUNKED + GZIP),
    "stored unchunked": response(gzip.compress(BODY), CHUNKED + GZIP),
}


@pytest.mark.parametrize("form", STORED)
def test_warc_bodies_are_decoded(saved, form):
    path = saved(gzip.compress(STORED[form]) * 2, "a.warc.gz")
    assert list(read_pages(path)) == [RawPage(URL, HTML)] * 2


def test_warc_gives_pages_and_redirects_only(saved, caplog):
    records = [
        response(status=404),
        response(kind="image/png"),
        response(b"\1\2\3\4", GZIP),
        response(status=301, headers="Location: ../y\r\n"),
        response(status=302, headers="Location: app://open\r\n"),
        response(),
    ]
    pages = list(read_pages(saved(b"".join(records), "a.warc")))
    assert pages == [Redirect(URL, "http://a.test/y"), RawPage(URL, HTML)]
    assert "a.warc, record 3: skipped" in caplog.text


@pytest.mark.parametrize("tail", [response()[:-10], response()[:40], b"junk\r\n"])
def test_a_damaged_warc_is_refused_by_record(saved, tail):
    with pytest.raises(InputError, match="record 2: the file is damaged or cut short"):
        list(read_pages(saved(response() + tail, "a.warc")))


def record(kind, url, content_type, body):
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body + b"\r\n\r\n"


def test_resource_and_wet_records_are_pages(saved, caplog):
    records = [
        record("resource", URL, "text/html; charset=koi8-r", BODY),
        record("resource", "metadata://gnu.org/wget.log", "text/plain", b"log"),
        record("resource", f"urn:view:{URL}", "text/html", b"<p>"),
        record("resource", "http://a.test/robots.txt", "text/plain", b"User-agent: *"),
        record("conversion", "http://b.test/", "text/plain", "Привет\n<b>".encode()),
    ]
    path = saved(gzip.compress(b"".join(records)), "crawl/a.warc.wet.gz")
    expected = [RawPage(URL, HTML), RawPage("http://b.test/", "Привет\n<b>", "")]
    assert list(read_pages(path)) == list(read_pages(path.parent)) == expected
    assert not caplog.text


PAGE_LIST = (
    '{"format": "json-pages-1.0", "id": "pages"}\n{"url": "http://a.test/bare", "title": "A"}\n'
    f'{{"url": "{URL}", "title": "B", "text": "words"}}\n'
)
WACZ = {
    "pages/pages.jsonl": PAGE_LIST,
    "archive/data.warc.gz": gzip.compress(response()),
    "indexes/data.warc.cdx": "test,a)/x",
    "datapackage.json": "{}",
}


def test_wacz_packed_nested_or_unpacked(saved, tmp_path):
    for name, content in WACZ.items():
        saved(content, f"unpacked/{name}")
    nested = zipped({"one.wacz": zipped(WACZ), "__MACOSX/._one.wacz": b"\0"})
    for path in saved(zipped(WACZ), "a.wacz"), saved(nested, "b.wacz"), tmp_path / "unpacked":
        assert list(read_pages(path)) == [RawPage(URL, HTML)]


def test_the_page_list_of_a_wacz_file_gives_its_texts(saved):
    assert list(read_pages(saved(PAGE_LIST, "pages.jsonl"))) == [RawPage(URL, "words", "B")]


MISNAMED = {
    "is one HTML page": HTML,
    "is a PDF document": "%PDF-1.4",
    "is an ARC web archive": gzip.compress(b"filedesc://a.arc 0.0.0.0"),
    "is an Office document": workbook(),
    "holds no WARC": zipped({"a.test/index.html": HTML}),
    "is damaged or cut short": zipped(WACZ)[:-40],
    r"\(b.warc\), record 1: the file is damaged": zipped({"b.warc": response()[:-10]}),
    "codec can't decode": zipped({"é.warc": response()}).replace("é".encode(), b"\xff\xff", 1),
    "is a zip file": zipped({"a.wacz": zipped({"a.wacz": zipped(WACZ)})}),
}


@pytest.mark.parametrize("message", MISNAMED)
def test_a_file_that_is_no_archive_is_told_what_it_is(saved, message):
    with pytest.raises(InputError, match=f"a.warc.*{message}"):
        list(read_pages(saved(MISNAMED[message], "a.warc")))


def test_real_warc(data_folder):
    found = list(read_pages(data_folder / "other/iana.warc.gz"))
    pages = [page for page in found if isinstance(page, RawPage)]
    assert (len(pages), len(found)) == (16, 20)
    assert all(page.body.rstrip().endswith("</html>") for page in pages)


def test_json_lines(saved):
    text = (
        '\ufeff{"url": "a.test/", "html": "<p>x", "title": "ignored"}\r\n\r\n'
        '{"URL": "http://b.test/", "title": null, "text": "half \\ud83d"}'
    )
    path = saved(gzip.compress(text.encode()), "pages/a.jsonl.gz")
    expected = [RawPage("https://a.test/", "<p>x"), RawPage("http://b.test/", "half ?", "")]
    assert list(read_pages(path)) == list(read_pages(path.parent)) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"url": "a.test", "ht', "not WARC, nor UTF-8 JSON"),
        pytest.param("[" * 100_000, "not WARC, nor UTF-8 JSON", id="nested"),
        ("[1]", "each line must be one JSON object"),
        ('{"html": "x"}', "'url' is missing"),
        ('{"url": "file:///a", "html": "x"}', ".* is not an http"),
        ('{"url": "a.test", "title": "x", "body": "x"}', "needs 'html'"),
        ('{"url": "a.test", "text": ["x"]}', "'text' must be text"),
    ],
)
def test_bad_lines_are_named(saved, line, cause):
    path = saved('{"url": "a.test", "text": "x"}\n' + line, "a.jsonl")
    with pytest.raises(InputError, match=f"a.jsonl, line 2: {cause}"):
        list(read_pages(path))


def test_mirrors(saved, tmp_path):
    for name in "index.html", "about", "a b/index.html", "index.html?p=2", "s.php?q=1.html":
        saved(HTML, f"crawl.old/www.a.com/{name}")
    saved(HTML, "crawl.old/www.a.com/index.html.orig")
    saved("p {}", "crawl.old/www.a.com/style.css?v=1")
    saved(HTML, "crawl.old/b.test:8080/x.HTM")
    own = {f"https://www.a.com/{rest}" for rest in ("", "about", "a%20b/", "?p=2", "s.php?q=1")}
    mirror = tmp_path / "crawl.old"
    assert {page.url for page in read_pages(mirror / "www.a.com")} == own
    assert {page.url for page in read_pages(mirror)} == {*own, "https://b.test:8080/x.HTM"}


def test_a_folder_that_names_no_host_can_only_be_extracted(saved):
    folder = saved(HTML, "pages/news/1.html").parents[1]
    saved("words", "pages/news/1.txt")
    assert list(html_files(folder)) == [RawPage("news/1.html", HTML)]
    with pytest.raises(InputError, match="site is unknown"):
        list(read_pages(folder))


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no web pages"):
        list(read_pages(tmp_path))


def test_a_page_declares_its_own_charset():
    page = "<meta charset=shift_jis><p>日本語"
    assert decode_html(page.encode("shift_jis"), "text/html") == page
