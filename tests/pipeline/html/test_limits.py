import json
import subprocess
import sys
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.html import scan
from sitecensus.pipeline.html.document import parse_html
from sitecensus.pipeline.html.limits import MAX_CHARACTERS, MAX_TAGS, is_affordable
from sitecensus.pipeline.html.notices import page_status
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.pruning import outline
from sitecensus.pipeline.pruning.prune import prune_site
from sitecensus.pipeline.status import Status
from tests.pipeline.html import heavy
from tests.pipeline.html.samples import ARTICLE

SOUND = RawPage("sound", ARTICLE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_heavy_pages_are_read_under_a_cap_on_memory():
    command = [sys.executable, "-m", heavy.__name__]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[3])
    assert json.loads(output) == {name: ["ok", "Ferries", "Ferries", True] for name in heavy.HEAVY}


@pytest.mark.parametrize(
    "html",
    [
        "<table>" + "<tr><td><p>a<td><ul><li><b>b</b><li>c</ul>" * 6000 + "</table>",
        "<p><font size=2 face=Arial><b>An old page closes nothing" * 1000,
        "<ul>" + heavy.numbered("<li><a href=/{0}><code><span>name {0}</span></code></a>", 9000),
    ],
    ids=["optional ends", "unclosed fonts", "long index"],
)
def test_long_and_sloppy_pages_keep_their_tree(html):
    assert parse_html(html).html == LexborHTMLParser(html).html


def test_markup_in_a_script_does_not_cost_a_page_its_tree():
    tree = parse_html(f"<script>'{heavy.REOPENED}'</script><nav><a href=/x>link</a></nav>")
    assert tree.css_first("nav a").attrs["href"] == "/x"


@pytest.mark.parametrize("method", ["main_text", "shared_leaves"])
@pytest.mark.parametrize(
    "body", ["<br>" * (MAX_TAGS + 1), "x" * (MAX_CHARACTERS + 1)], ids=["tags", "characters"]
)
def test_a_page_past_the_limits_is_refused_alone(body, method, caplog):
    large = RawPage("large", body)
    refused, sound = prune_site([large, SOUND], method)
    assert (refused.text, refused.refusal, page_status(large)) == ("", *[Status.TOO_LARGE] * 2)
    assert [sound] == prune_site([SOUND], method)
    assert "'large': too_large" in caplog.text


@pytest.mark.parametrize("method", ["main_text", "shared_leaves"])
def test_a_page_that_breaks_the_pruner_affects_no_other(method, monkeypatch):
    monkeypatch.setattr(outline, "_title", lambda tree: "x" * (1 // len(tree.css("p"))))
    broken, sound = prune_site([RawPage("broken", "no paragraph"), SOUND], method)
    assert (broken.refusal, sound.refusal) == (Status.NOT_HTML, None)
    assert sound.text.startswith("The ferry")


def test_a_page_that_breaks_the_scan_has_a_reason(monkeypatch, caplog):
    monkeypatch.setattr(scan, "_SCAN", None)
    assert page_status(SOUND) is Status.NOT_HTML
    assert "AttributeError" in caplog.text


@pytest.mark.parametrize("name", ["attributes on few bodies", "names in few tags"])
def test_few_tags_do_not_excuse_many_names(name):
    assert not is_affordable(heavy.HEAVY[name].encode())
