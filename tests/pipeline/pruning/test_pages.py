"""What both methods read from a page."""

import pytest

from sitecensus.pipeline.html.records import PageText, RawPage, Structure
from sitecensus.pipeline.pruning.prune import prune_site

pytestmark = pytest.mark.parametrize("method", ["main_text", "shared_leaves"])


def read(html, method):
    return prune_site([RawPage("u", html)], method)[0]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one\n two</p><p>three<br>four</p>", "one two\nthree\nfour"),
        ("<div>one<p>two</p>three<div></div>four</div>", "one\ntwo\nthree\nfour"),
        ("<p>un<b>believ</b>able, <i>it</i> <i>is</i>.", "unbelievable, it is."),
        ("<p><span>T</span><span>he end</span>", "The end"),
        ("<p><span>Red</span><span>Green</span>", "Red Green"),
        ("<p>Array<wbr>Buffer<!-- -->s<img>next", "ArrayBuffers next"),
        ("<pre><b>if</b> x:\n\n    <i>go</i>()\n</pre>", "if x:\n    go()"),
        ("<p>a &amp; b<script>c</script><style>d</style><template>e</template>", "a & b"),
        ("<frameset><frame src=a></frameset>", ""),
        ("", ""),
    ],
)
def test_text_reads_as_it_is_shown(method, html, text):
    assert read(html, method).text == text


@pytest.mark.parametrize(
    ("html", "title", "description"),
    [
        ("<title> A\n b </title><meta NAME=Description content=' c  d'>", "A b", "c d"),
        ("<meta property=og:description content=b><meta name=description content=a>", "", "a"),
        ("<meta name=description content><meta property=og:description content=b>", "", "b"),
        ("<meta property=og:title content=a><svg><title>icon</title></svg>", "a", ""),
    ],
)
def test_title_and_description(method, html, title, description):
    page = read(html, method)
    assert (page.title, page.description) == (title, description)


def test_structure_counts_the_unpruned_page(method):
    html = (
        "<script>12345</script><nav><ul><li><a href=/><img></a><li><a href=/b>b</a></ul></nav>"
        "<div><div></div><h1>x</h1><h6>y</h6><table></table><script>678</script></div>"
    )
    for page in prune_site([RawPage("u", f"{html}<p>{n:02}") for n in range(20)], method):
        assert page.structure == Structure(2, 1, 2, 2, 1, 2, 8 / (len(html) + 5))


def test_plain_text_passes_through_in_its_place(method):
    pages = [RawPage("a", "<p>one"), RawPage("b", "<p>t\0w\udc00o", "T\0"), RawPage("c", "<p>3")]
    first, plain, last = prune_site(pages, method)
    assert (first.text, plain, last.text) == ("one", PageText("b", "T", "<p>two"), "3")


def test_identical_pages_keep_their_text(method):
    pages = prune_site([RawPage(str(n), "<p>Open daily") for n in range(20)], method)
    assert {page.text for page in pages} == {"Open daily"}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("<span>x</span> <span>=</span> <a href=/y>y</a>(<i>1</i>)\n  z", "x = y(1)\n  z"),
        ("<span>10</span><span>def</span> f", "10 def f"),
        ("<span>one.</span><br><span>two.</span><div>three.</div>", "one.\ntwo.\nthree."),
        ("<span>one</span> <script>two</script>", "one"),
    ],
    ids=["highlighted", "numbered", "broken", "with a script"],
)
def test_code_reads_as_it_is_shown(method, code, text):
    assert read(f"<pre>{code}</pre>", method).text == text
