import random
from statistics import fmean

import pytest

from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.pruning.prune import prune_site

MENU = "".join(f"<li><a href=/{word}>{word}</a>" for word in ("Home", "Sport", "Weather", "About"))
NOTICE = "<p>Everything here belongs to the publisher, and none of it may be copied without leave."


def story(topic, count=4):
    sentence = "Part {} of the story about {} runs on for long enough to be taken for real prose."
    return [" ".join([sentence.format(part, topic)] * 3) for part in range(count)]


def paragraphs(lines):
    return "".join(f"<p>{line}</p>" for line in lines)


def article(topic, inside="", around=""):
    return (
        f"<title>All about {topic} | Daily</title><ul>{MENU}</ul>"
        f"<div><h1>All about {topic}</h1>{paragraphs(story(topic))}{inside}</div>{around}"
    )


def prune(*bodies):
    return [page.text.split("\n") for page in prune_site([RawPage("u", body) for body in bodies])]


@pytest.mark.parametrize(
    "clutter",
    [
        f"<footer>{NOTICE}</footer>",
        f"<div class='cookieBanner'>{NOTICE}</div>",
        f"<div id=printfooter>{NOTICE}</div>",
        f"<div role=dialog>{NOTICE}</div>",
        f"<div style='display: none'>{NOTICE}<h2>Hidden</h2></div>",
        f"<ul>{MENU}</ul>",
        f"<div id=comments>{paragraphs(story('readers', 12))}</div>",
        "".join(
            f"<div><h3><a href=/{n}>Another long headline, number {n}</a></h3>{NOTICE} {n}</div>"
            for n in range(3)
        ),
    ],
    ids=["tag", "class", "id", "role", "hidden", "links", "comments", "teasers"],
)
def test_one_page_is_enough_to_find_the_article(clutter):
    [page] = prune_site([RawPage("u", article("owls", inside=clutter))])
    assert page.text.split("\n") == ["All about owls", *story("owls")]
    assert page.headings == "All about owls"


@pytest.mark.parametrize("count", [2, 10, 300])
def test_repetition_finds_what_one_page_cannot(count):
    pages = [article(f"topic {n}", inside=NOTICE) for n in range(count)]
    assert "publisher" in prune(pages[0])[0][-1]
    assert prune(*pages) == [[f"All about topic {n}", *story(f"topic {n}")] for n in range(count)]


@pytest.mark.parametrize("others", [0, 1, 20])
def test_near_duplicates_keep_their_article(others):
    copies = [article("owls", around=f"<p>Seen {n} times") for n in range(10)]
    for lines in prune(*copies, *(article(f"topic {n}") for n in range(others)))[:10]:
        assert set(story("owls")) <= set(lines)


def test_order_does_not_matter():
    pages = [article(f"topic {n % 7}", NOTICE * (n % 3), f"<p>{n % 5}") for n in range(30)]
    order = random.Random(0).sample(range(30), 30)
    expected = prune(*pages)
    assert prune(*(pages[n] for n in order)) == [expected[n] for n in order]


def test_a_shelf_of_links_is_the_text_of_a_shop():
    shelf = "".join(f"<li><a href=/{n}>Walking boot {n}</a><p>$5" for n in range(20))
    [lines] = prune(f"<nav>{MENU}</nav><h1>Boots</h1><ul>{shelf}</ul><footer>{NOTICE}</footer>")
    assert lines == ["Boots", *(text for n in range(20) for text in (f"Walking boot {n}", "$5"))]


def test_a_page_of_nothing_but_template_keeps_it():
    home = prune(f"<nav><ul>{MENU}</ul></nav>", article("owls"), article("bats"))[0]
    assert home == ["Home", "Sport", "Weather", "About"]


@pytest.mark.parametrize("name", ["content-sidebar-wrap", "comments", "modal"])
def test_a_misleading_name_does_not_cost_the_article(name):
    [lines] = prune(f"<ul>{MENU}</ul><div class={name}>{paragraphs(story('owls'))}</div>")
    assert lines == story("owls")


@pytest.mark.parametrize(
    "markup",
    [
        "<pre><span class=comment>kept</span></pre>",
        "<section id=cookies><p>kept</section>",
        "<div class=css-1ad3f>kept</div>",
        "<div class=accordion-panel hidden>kept</div>",
        "<h2><a href=#part>kept</a><a class=headerlink href=#part>¶</a></h2>",
        "<dl><dt><a href=/x>kept</a><dd>What the linked term means</dl>",
        "<table><tr><td><a href=/x>kept</a><td>What the linked term means</table>",
    ],
)
def test_content_that_looks_like_boilerplate_stays(markup):
    assert "kept" in prune(article("owls", inside=markup))[0]


def test_notes_that_end_in_a_link_are_not_teasers():
    notes = story("changes", 3)
    items = "".join(f"<li><p>{note}<p><a href=/x>Where to read more about it</a>" for note in notes)
    assert set(notes) <= set(prune(article("owls", inside=f"<ul>{items}</ul>"))[0])


def test_a_short_article_under_a_misleading_name_is_not_skipped_over():
    [lines] = prune(
        f"<ul>{MENU}</ul><div class=sidebar-layout>{paragraphs(story('owls', 2))}</div>"
    )
    assert lines == story("owls", 2)


def test_skipped_boilerplate_counts_in_the_structure():
    footer = f"<footer><div><script>12345</script><img><ul>{MENU}</ul></div></footer>"
    pages = [RawPage("u", article("owls", around=footer))]
    structure = prune_site(pages)[0].structure
    assert structure == prune_site(pages, "shared_leaves")[0].structure
    assert (structure.divs, structure.links, structure.images) == (2, 8, 1)


def test_a_table_row_keeps_its_common_cells():
    pages = [article(n, inside=f"<table><tr><td>column {n}<td>integer</table>") for n in range(5)]
    assert prune(*pages)[0][-2:] == ["column 0", "integer"]


def test_text_without_spaces():
    lines = [
        f"这是第{n}段，讲的是猫头鹰在夜里怎样捕食，以及它们为什么能够无声地飞行。" * 2
        for n in range(4)
    ]
    assert prune(f"<ul>{MENU}</ul><div>{paragraphs(lines)}</div>") == [lines]


def test_accuracy_on_real_pages(data_folder):
    from benchmarks.pruning import read_templates, word_f1

    sets = read_templates(data_folder)
    for name, least in ("news", 0.96), ("modern", 0.77):
        scores = [
            word_f1(page.text, example.main_text)
            for site in sets[name].values()
            for page, example in zip(prune_site([each.page for each in site]), site, strict=True)
        ]
        assert fmean(scores) >= least


@pytest.mark.parametrize(
    "clutter",
    [
        "<nav class=accordion>{}</nav>",
        "<footer class=faq>{}</footer>",
        "<div class='cookie-accordion'>{}</div>",
        "<div role=dialog class=accordion>{}</div>",
        "<div role=tabpanel id=sidebar>{}</div>",
    ],
)
def test_folding_does_not_make_boilerplate_content(clutter):
    panel = "<button class=accordion-button>Why?</button><div class=accordion-body hidden>Because."
    html = article("owls", inside=clutter.format(NOTICE) + panel + "</div>")
    assert prune(html) == [["All about owls", *story("owls"), "Why?", "Because."]]


@pytest.mark.parametrize("listings", [1, 2, 12])
def test_a_post_that_other_pages_show_stays_on_its_permalink(listings):
    post = f"<div><h2><a href=/owls>All about owls</a></h2>{paragraphs(story('owls'))}</div>"
    others = [article(f"month {n}", around=post) for n in range(listings)]
    permalink = article("owls", inside=paragraphs(story("replies", 5)))
    assert prune(permalink, *others)[0] == ["All about owls", *story("owls"), *story("replies", 5)]


CONTENTS = "".join(f"<li><a href=/{n}>Chapter {n}, on one more bird</a>" for n in range(200))


@pytest.mark.parametrize("main", ["main", "div role=main", "div id=main"])
def test_a_long_run_of_links_beside_the_main_part_is_a_menu(main):
    own = f"<{main}><h2>Owl</h2><p>See night birds.</{main.split()[0]}>"
    assert prune(f"<div><ul>{CONTENTS}</ul></div><div>{own}</div>") == [["Owl", "See night birds."]]


@pytest.mark.parametrize(
    "page",
    [
        "<main><h2>Contents</h2><ul>{}</ul></main>",
        "<div id=main>Welcome</div><ul>{}</ul>",
        "<main><h2><img></h2></main><ul>{}</ul>",
    ],
    ids=["inside", "no heading", "no other text"],
)
def test_a_long_run_of_links_stays_unless_the_main_part_is_elsewhere(page):
    assert "Chapter 59, on one more bird" in prune(page.format(CONTENTS))[0]


def test_prose_beside_the_main_part_is_read():
    [lines] = prune(f"<main><h2>Owls</h2></main><div>{paragraphs(story('owls', 8))}</div>")
    assert set(story("owls", 8)) <= set(lines)


def test_a_script_does_not_make_a_menu_of_a_lead_paragraph():
    [lead] = story("bats", 1)
    above = f"<h1>Owls</h1><div><p>{lead}</p><script>{'x' * 9000}</script></div>"
    [lines] = prune(f"{above}<main><h2>More</h2>{paragraphs(story('owls'))}</main>")
    assert lines[:2] == ["Owls", lead]
