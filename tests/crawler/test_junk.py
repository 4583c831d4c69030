import pytest

from pipeline.status import Status
from pipeline.text.junk import junk_status
from pipeline.text.records import RawPage
from tests.crawler.samples import JUNK, REAL

URL = "https://example.test/"


@pytest.mark.parametrize(("html", "status"), JUNK)
def test_junk_is_named(html, status):
    assert junk_status(RawPage(URL, html)) is status


@pytest.mark.parametrize("html", REAL)
def test_real_pages_that_use_the_same_words_are_ok(html):
    assert junk_status(RawPage(URL, html)) is Status.OK


@pytest.mark.parametrize(
    ("title", "text", "status"),
    [
        ("Garden news", "Roses", Status.OK),
        ("", "We use cookies, and flour", Status.OK),
        ("Garden", "", Status.TOO_LITTLE_TEXT),
        ("Just a moment...", "Wait here please", Status.BOT_WALL),
    ],
)
def test_plain_text_is_judged_leniently(title, text, status):
    assert junk_status(RawPage(URL, text, title)) is status
