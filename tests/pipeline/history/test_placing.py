import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.history import headings, known_sites
from sitecensus.pipeline.history.cleaning import clean
from sitecensus.pipeline.history.donation import Donation
from sitecensus.pipeline.history.interests import rank_interests, reportable
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Entry, Page
from sitecensus.pipeline.history.sensitive import is_sensitive
from sitecensus.pipeline.history.weights import page_weights
from tests.pipeline.history.samples import TITLES, visits_to


def pages_of(*rows):
    pages, searches, _ = clean(Entry(*row) for row in rows)
    return pages + searches


def interests_of(*rows):
    placed = place(pages_of(*rows))
    return rank_interests(reportable(placed.filed), placed.site_names)


def thrice(url, title):
    """The page as three sources would have it."""
    if "?q=" in url:
        return [(f"{url}+{n}", "") for n in range(3)]
    return [
        (url.replace(".test", f"{n}.test") + f"/{n}" * bool(title), f"{n} {title}" if title else "")
        for n in range(3)
    ]


@pytest.mark.parametrize(
    ("url", "title", "interest"),
    [
        ("https://a.test/", "Claim Social Security retirement benefits", "Personal Finance"),
        ("https://a.test/", "Kuchen backen mit Äpfeln und Zimt", "Food & Drink"),
        ("https://a.test/", "Entrenar a tu perro cachorro", "Pets"),
        ("https://www.youtube.com/watch?v=1", "Changing a tire on a truck - YouTube", "Automotive"),
        ("https://a.test/", "Debugging JavaScript and CSS", "Programming"),
        ("https://a.test/", "Roses and shrubs from our plant nursery", "Home & Garden"),
        ("https://a.test/", "Hiking trails in the Alps", "Outdoors"),
        ("https://www.kicker.de/", "kicker", "Sports"),
        ("https://www.kicker.de/tabelle", "Bundesliga Tabelle", "Sports"),
        ("https://www.crunchyroll.com/1", "Chainsaw Man", "Films & TV"),
        ("https://www.ikea.com/1", "Baby crib and stroller", "Family and Relationships"),
        ("https://quiltingcorner.test/", "", "Hobbies & Interests"),
        ("https://www.google.fr/search?q=recette+de+soupe", "", "Food & Drink"),
    ],
)
def test_pages_and_searches_are_placed_by_meaning(url, title, interest):
    assert [found.name for found in interests_of(*thrice(url, title))] == [interest]


@pytest.mark.parametrize(
    ("url", "title"),
    [
        ("https://a.test/", "Cookie and cake recipes for diabetics"),
        ("https://a.test/", "Vitamin supplement dosage"),
        ("https://a.test/", "Halal chicken recipe"),
        ("https://a.test/", "Gay cruise and hotel travel"),
        ("https://a.test/", "Republican coffee and tea gifts"),
        ("https://mypornsite.test/", "Movie trailer"),
        ("https://a.test/%70regnancy/", "Summer dress and skirt fashion"),
        ("https://www.target.com/p/1", "Inhaler spacer and nebulizer : Target"),
        ("https://a.test/", "Rezepte für die Schwangerschaft"),
        ("https://a.test/", "Traitement de la dépression"),
        ("https://a.test/", "Apuestas de fútbol"),
        ("https://sports.tipico.de/fussball", "Fußball Bundesliga"),
        ("https://www.bing.com/search?q=roulette+strategy", ""),
        ("https://www.bing.com/search?q=Bet+Victor", ""),
        ("https://docs.google.com/document/d/1/view", "Chocolate cake recipe - Google Docs"),
    ],
)
def test_a_private_page_is_used_for_nothing(url, title):
    pages = pages_of((url, title))
    assert len(pages) == 1
    assert place(pages) == ([], [], {}, [])
    assert not Donation.of(pages, "female", 30).sites


@pytest.mark.parametrize("title", ["", "Ladder", "Home | Ladder"])
def test_a_brand_in_the_title_says_no_more_than_the_address(title):
    pages = pages_of(*((f"https://ladder.{end}/", title) for end in ("test", "example", "invalid")))
    assert place(pages).bare_visits == pages


def test_a_one_word_search_is_read_in_the_language_of_its_history():
    search = "https://www.google.de/search?q=Fahrrad", ""
    found = interests_of(
        *thrice(*search), *thrice("https://a.test/", "Kuchen backen mit Äpfeln und Zimt")
    )
    assert {interest.name for interest in found} == {"Sports", "Food & Drink"}


def test_a_mostly_sensitive_site_is_withheld_whole_or_if_well_known_unnamed():
    titles = ["Chemotherapy side effects", "Insulin doses", TITLES["bakery"][0]]
    unknown, known = (
        [(f"https://{site}/{n}", title) for n, title in enumerate(titles)]
        for site in ("a.test", "reddit.com")
    )
    found = [interests_of(*rows, *visits_to("bakery")) for rows in (unknown, known)]
    assert [(food.pages, food.sites) for (food,) in found] == [(12, ()), (13, ())]
    assert not Donation.of(pages_of(*unknown, *known), "male", 30).sites


def test_only_listed_sites_are_named_and_never_their_subdomains():
    hosts = ("jo-smith.tumblr.com", "jo-smith.test", "www.chefkoch.de")
    (food,) = interests_of(*((f"https://{host}/", TITLES["bakery"][0]) for host in hosts))
    assert set(food.sites) == {"tumblr.com", "chefkoch.de"}
    assert food.examples == ()


@pytest.mark.parametrize(
    ("hosts", "words", "topics"),
    [
        (["a.test", "b.test", "c.test"], "Sourdough bread starter", ("Bread making",)),
        (["youtube.com"] * 3, "Sourdough bread starter", ("Bread making",)),
        (["youtube.com"] * 3, "Wigs and braids", ()),
    ],
)
def test_a_topic_with_three_sources_is_named_unless_it_is_a_hint(hosts, words, topics):
    (found,) = interests_of(*((f"https://{h}/{n}", f"{words} {n}") for n, h in enumerate(hosts)))
    assert found.topics == topics


def test_a_donation_offers_no_unlisted_site_however_harmless_its_titles():
    rows = [("https://www.imdb.com/", "IMDb", 2), ("https://www.imdb.com/a", TITLES["arcade"][0])]
    rows += [("https://www.imdb.com/b", "Living with cancer", 50), *visits_to("garden")]
    hosts = ("jo-smith.github.io", "jo-smith.tumblr.com", "192.168.1.1", "desk.local")
    rows += [(f"https://{host}/", TITLES["bakery"][0]) for host in hosts]
    assert Donation.of(pages_of(*rows), "male", 30).sites == (("imdb.com", 3), ("tumblr.com", 1))


def test_no_single_site_dominates():
    flood = [(f"https://github.com/{n}", f"Python programming tutorial {n}") for n in range(500)]
    food, code = interests_of(*flood, *visits_to("bakery", sites=10))
    assert (food.name, code.share) == ("Food & Drink", pytest.approx(0.2))


@given(st.lists(st.integers(1, 60), min_size=1, max_size=14))
def test_the_cap_equals_trimming_again_and_again(sizes):
    pages = [Page(str(n), str(site), "", 1) for site, size in enumerate(sizes) for n in range(size)]
    totals, share = np.array(sizes, float), max(0.2, 2 / (len(sizes) + 1))
    for _ in range(500):
        totals = np.minimum(totals, share * totals.sum())
    found = np.bincount([int(page.site) for page in pages], page_weights(pages))
    assert found == pytest.approx(totals)


def test_the_lists_name_real_subjects_and_no_heading_is_sensitive():
    subjects = load_subjects().rows
    names = {subject.name for subject in subjects}
    shown = [subject for subject in subjects if not headings.is_private(subject)]
    categories = {" > ".join(s.category.split(" > ")[:depth]) for s in shown for depth in (1, 2)}
    assert names >= headings.PERSONAL | headings.UNNAMED | headings.NO_INTEREST
    assert headings.HEADING_OF.keys() <= names | categories
    public = {about for kind, about in known_sites._listed().values() if kind == "public"}
    assert public <= {"", *(subject.name for subject in shown)}
    shown = [subject for subject in shown if subject.name not in headings.NO_INTEREST]
    assert not list(filter(is_sensitive, map(headings.heading_of, shown)))
