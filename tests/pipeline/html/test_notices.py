import subprocess
import sys

import pytest

from benchmarks.notices import written_verdicts
from sitecensus.pipeline.html.notices import page_status
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.status import Status
from tests.pipeline.html.samples import LINKS, NOTICES, REAL

URL = "https://example.test/"


@pytest.mark.parametrize(("html", "status"), NOTICES)
def test_a_notice_is_named(html, status):
    assert page_status(RawPage(URL, html)) is status
    assert page_status(RawPage(f"{URL}news/today", html)) is status


@pytest.mark.parametrize("front", [URL, f"{URL}en/?from=/a", "example.test", "http://[broken"])
def test_a_longer_inner_page_may_be_about_what_notices_are_about(front):
    text = "Use this command to remove a domain. Its columns must go first, or you get an error."
    page = f"<title>Removing a domain</title><nav>{LINKS}</nav><p>{text}"
    assert page_status(RawPage(front, page)) is not Status.OK
    assert page_status(RawPage(f"{URL}manual/remove", page)) is Status.OK


@pytest.mark.parametrize("html", REAL)
def test_real_pages_that_use_the_same_words_are_ok(html):
    assert page_status(RawPage(URL, html)) is Status.OK


@pytest.mark.parametrize(
    ("title", "text", "status"),
    [
        ("Garden news", "Roses", Status.OK),
        ("", "We use cookies, and flour", Status.OK),
        ("Garden", "", Status.TOO_LITTLE_TEXT),
        ("Just a moment...", "Verify that you are human", Status.BOT_WALL),
    ],
)
def test_plain_text_is_judged_leniently(title, text, status):
    assert page_status(RawPage(URL, text, title)) is status


def test_notices_written_apart_from_the_training_examples():
    verdicts = written_verdicts()
    look_alikes = verdicts.pop("content")
    passed = sum(counts["ok"] for counts in verdicts.values())
    assert passed <= 0.05 * sum(counts.total() for counts in verdicts.values())
    assert look_alikes["ok"] >= 0.75 * look_alikes.total()


def test_judging_loads_no_slow_library():
    code = (
        "import sys; from sitecensus.pipeline.html.notices import *;"
        "print(page_status(RawPage('u', 'We are down for maintenance, please come back later')),"
        "*{'nltk', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "unavailable\n"
