"""The guarantees of docs/privacy.md, with private pages whose words give nothing away."""

import re

import pytest

import sitecensus
from sitecensus.pipeline.history.cleaning import clean
from sitecensus.pipeline.history.donation import Donation
from sitecensus.pipeline.history.interests import rank_interests, reportable
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Entry
from tests.pipeline.history.samples import TITLES, chromium_history, visits_to, well_known_visits_to

SEEDS = "Seeds to plant in a spring garden"
SEARCH = "https://www.google.com/search?q="
JANUARY, MARCH = 1_705_300_000, 1_710_500_000


@pytest.fixture(autouse=True)
def no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SITECENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SITECENSUS_DATABASE_URL", "")


def placed_of(*rows):
    """Rows of address, title and the times of the visits."""
    entries = (
        Entry(url, title, len(times) or 1, times=tuple(times)) for url, title, *times in rows
    )
    pages, searches, _ = clean(entries)
    return place(pages + searches)


def interests_of(*rows):
    placed = placed_of(*rows)
    return {i.name: i for i in rank_interests(reportable(placed.filed), placed.site_names)}


def usual(subject, *times):
    return [(url, title, *times) for url, title, _ in visits_to(subject)]


def shop(*times, host="shop.test"):
    return [(f"https://{host}/{n}", f"{SEEDS}, pack {n}", *times) for n in range(40)]


def counted_at_shop(*rows):
    return sum(page.site == "shop.test" for page in placed_of(*usual("garden"), *rows).pages)


@pytest.mark.parametrize(
    "private",
    [
        shop(),
        shop() + shop(host="other.test"),
        [("https://a.test/1", "Zmanim for Teaneck"), (f"{SEARCH}monotub+tek", "")],
        [("https://www.youtube.com/watch?v=1", "Topping and LST for bigger buds")],
        [("https://a.test/", "Chemotherapy side effects"), ("https://faphouse.com/", "")],
    ],
)
def test_a_report_differs_only_in_its_count_of_what_was_left_out(private, tmp_path):
    own = [*well_known_visits_to("arcade", "stadium"), ("https://qzx.test/", "", 1)]
    reports = []
    for name, rows in (("with", [(*row, 9) for row in private]), ("without", [])):
        path = chromium_history(tmp_path / name, own + rows)
        sitecensus.history.profile(path, report=tmp_path / "me.html")
        counts = r"\d+ addresses|(Addresses in the history|by choice)</td><td[^>]*>\d+"
        reports.append(re.sub(counts, "", (tmp_path / "me.html").read_text()))
    assert "Video Gaming" in reports[0]
    assert reports[0] == reports[1]


def test_a_forum_on_a_well_known_site_is_one_source():
    assert not interests_of(*shop(host="www.reddit.com/r/zq"))
    assert interests_of(*shop(host="www.reddit.com"))


def test_a_few_stray_pages_are_no_interest_but_a_listed_site_that_is_visited_again_is():
    strays = [("https://a.test/", SEEDS), (f"{SEARCH}hiking+trails", ""), ("https://nhl.com/", "")]
    assert list(interests_of(*strays, ("https://delish.com/", "", 1, 2, 3))) == ["Food & Drink"]


@pytest.mark.parametrize("title", ["Qwzx vrbl glorp garden seeds", "Dealing with tomato blight"])
def test_a_page_needs_known_words_and_a_margin_even_where_its_subject_is_supported(title):
    assert counted_at_shop(("https://shop.test/1", SEEDS)) == 1
    assert counted_at_shop(("https://shop.test/1", title)) == 0


def test_of_an_unclear_page_on_a_listed_site_only_the_site_is_left():
    placed = placed_of(("https://www.delish.com/zmanim", "Zmanim for Teaneck"))
    assert [(page.url, page.title) for page in placed.pages] == [("https://delish.com", "")]
    assert [one.topic for one in placed.filed] == ["Recipes and home cooking"]


def test_a_few_private_pages_withhold_their_little_known_site():
    assert counted_at_shop(*shop()[:4], ("https://shop.test/x", "THC and CBD strains")) == 0


@pytest.mark.parametrize(("seconds", "counted"), [(30, 0), (-30, 0), (3600, 6), (0, 6)])
def test_a_private_search_withholds_the_site_visited_around_it(seconds, counted):
    visits = [(*row, JANUARY + seconds * (n + 1)) for n, row in enumerate(shop()[:6])]
    assert counted_at_shop((f"{SEARCH}cannabis", "", JANUARY), *visits) == counted


def test_a_habit_and_a_listed_site_outlive_a_private_neighbour():
    habit = ("https://shop.test/1", SEEDS, JANUARY + 9, MARCH, MARCH + 9_000)
    listed = ("https://www.burpee.com/1", SEEDS, JANUARY + 20)
    placed = placed_of((f"{SEARCH}cannabis", "", JANUARY), habit, listed, *usual("garden"))
    assert {"shop.test", "burpee.com"} <= {page.site for page in placed.pages}


def test_one_little_known_site_makes_no_month_and_at_most_half_an_interest():
    bakery = [(u, t, JANUARY, MARCH) for u, t, _ in visits_to("bakery", sites=60)]
    garden = [(f"https://g{n}.test/", SEEDS, JANUARY) for n in range(2)]
    alone = interests_of(*bakery, *garden, ("https://g2.test/", SEEDS, JANUARY))["Home & Garden"]
    found = interests_of(*bakery, *garden, *shop(MARCH), ("https://g2.test/", SEEDS, JANUARY))
    assert found["Home & Garden"].months["2024-03"] == 0 < found["Home & Garden"].months["2024-01"]
    assert alone.share < found["Home & Garden"].share < 2 * alone.share


def test_one_little_known_site_names_no_narrow_subject():
    bread = [(f"https://shop.test/{n}", f"Sourdough bread starter {n}") for n in range(9)]
    cakes = [(f"https://c{n}.test/", TITLES["bakery"][1]) for n in range(3)]
    (food,) = interests_of(*bread, *cakes).values()
    assert food.pages == 12
    assert "Bread making" not in food.topics


@pytest.mark.parametrize(
    "forum",
    ["zq.tumblr.com", "zq.fandom.com/wiki", "sites.google.com/view/zq", "facebook.com/groups/123"],
)
def test_a_blog_or_group_on_a_well_known_site_is_one_source(forum):
    assert not interests_of(*shop(host=forum))


def test_one_search_or_title_is_one_source_however_it_is_repeated():
    engines = ("google.com", "google.de", "bing.com")
    assert not interests_of(*((f"https://{e}/search?q=indoor+plant+soil", "") for e in engines))
    video = "https://www.youtube.com/watch?v=1&index="
    assert not interests_of(*((f"{video}{n}", f"({n}) {SEEDS}") for n in range(3)))


def test_a_donation_holds_the_listed_name_and_only_its_visits():
    listed = Entry("https://abcnews.go.com/", "", 5)
    others = [Entry(url, SEEDS) for url in ("https://zq.go.com/a", "https://a.test", "b.test/")]
    donation = Donation.of(clean([listed, *others]).pages, "female", 30)
    assert donation.sites == (("abcnews.go.com", 5),)
    assert donation.without(["go.com"]).sites == donation.without(["abcnews.go.com"]).sites == ()


@pytest.mark.parametrize(
    ("sign", "doubted", "option"),
    [
        ("leafly.com/,,2024-03-20 10:00", "shop.test", {"drop": "leafly.com"}),
        ("shop.test/x,THC and CBD strains,2024-01-20 10:00", "shop.test", {"since": "2024-03"}),
        ("login.qzx.com/,,2024-01-20 10:00", "hub.qzx.com", {"since": "2024-03"}),
    ],
)
def test_leaving_out_the_sign_of_a_private_page_does_not_clear_it(sign, doubted, option, tmp_path):
    rows = [f"g{n}.test/,{SEEDS},2024-03-01 10:00" for n in range(3)]
    rows += [sign, f"{doubted}/1,{SEEDS},2024-03-20 10:01"]
    (path := tmp_path / "h.csv").write_text("\nhttps://".join(["url,title,last_visit", *rows]))
    assert sitecensus.history.profile(path).coverage.placed == 3
    assert sitecensus.history.profile(path, **option).coverage.placed == 3


@pytest.mark.parametrize("ontology", [None, "interests", "shopping"])
def test_no_ontology_names_a_subject_that_hints_at_something_private(ontology, tmp_path):
    rows = [(f"https://s{n}.test/p", "Baby crib and stroller reviews", 1) for n in range(4)]
    found = sitecensus.history.profile(chromium_history(tmp_path / "h", rows), ontology=ontology)
    assert "Bab" not in repr(found.interests)
