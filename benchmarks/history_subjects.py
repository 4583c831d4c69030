"""How well real pages are placed, judged by their sites' subjects, and titles in many languages.

The subjects are model-labelled, from the sites' names. A site's every page counts as its subject.
The pages are moved to a nameless host, so that the lists of known sites give nothing away.
"""

from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from sitecensus.cli.output import print_table, say
from sitecensus.pipeline.history.interests import file_by_ontology
from sitecensus.pipeline.history.ontology import BUILT_IN, built_in
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.history.support import MIN_SOURCES
from sitecensus.pipeline.html.records import PageText

PAGES_A_SITE = 4
PRIVATE = "private"
# The heading, the top concept in `interests` and in `shopping`, and the sites under .com.
SUBJECTS = {
    (
        "Food & Drink",
        "Food and Cooking",
        "Food",
    ): """acouplecooks allrecipes americastestkitchen bettycrocker
        bonappetit cookingclassy eater epicurious food52 gimmesomeoven hellofresh kingarthurbaking
        loveandlemons pinchofyum seriouseats simplyrecipes tasteofhome thekitchn""",
    (
        "Sports",
        "Sports",
        "Sports",
    ): """247sports baseball-reference bleacherreport cbssports deadspin espn
        foxsports mlb nfl nhl sportingnews""",
    (
        "Video Gaming",
        "Games",
        "Toys and Games",
    ): """curseforge gameinformer gamerant gamespot ign kotaku
        playstation steampowered""",
    (
        "Technology & Computing",
        "Technology",
        "Consumer Electronics",
    ): """androidcentral androidpolice lenovo macrumors
        netgear newegg pcworld samsung tomshardware windowscentral xda-developers""",
    ("Travel", "Travel", "Travel"): """
        cruisecritic delta marriott orbitz priceline travelandleisure travelocity tripadvisor""",
    (
        "Home & Garden",
        "Home and Garden",
        "Home and Garden",
    ): """apartmenttherapy crateandbarrel geappliances
        homeadvisor ikea sleepnumber thespruce wayfair westelm""",
    (
        "Films & TV",
        "Films and TV",
        "Entertainment",
    ): """hollywoodreporter hulu imdb indiewire netflix screenrant
        tubitv""",
    (
        "Music & Audio",
        "Music",
        "Music",
    ): "billboard genius livenation songkick soundcloud spotify sweetwater",
    ("Automotive", "Cars and Vehicles", "Vehicles"): """
        autoblog honda jiffylube""",
}
SENSITIVE = """betterhelp biblegateway breitbart dailysignal health healthline medicalnewstoday
    nationalreview politico politifact realclearpolitics redstate statnews thehill townhall"""


def subjects(texts: dict[str, list[PageText]]) -> None:
    def placements(sites: str, ontology: str | None, with_text: bool) -> Counter[str]:
        """Pages by their interest; "" for no clear subject and PRIVATE for withheld."""
        own = [text for name in sites.split() for text in texts[f"{name}.com"][:PAGES_A_SITE]]
        pages = [
            _page(number, text.title, urlsplit(text.url).path, text.text if with_text else "")
            for number, text in enumerate(own)
        ]
        placed = place(pages)
        filed = file_by_ontology(placed.nameable, built_in(ontology)) if ontology else placed.filed
        screened = len(placed.pages) + len(placed.unclear)
        unfiled = {"": screened - len(filed), PRIVATE: len(pages) - screened}
        return Counter(one.interest for one in filed) + Counter(unfiled)

    rows = []
    for column, ontology in enumerate((None, *BUILT_IN)):
        for with_text in (False, True):
            right = placed = total = 0
            for names, sites in SUBJECTS.items():
                found = placements(sites, ontology, with_text)
                right, total = right + found[names[column]], total + found.total()
                placed += found.total() - found[""] - found[PRIVATE]
            hidden = placements(SENSITIVE, ontology, with_text)
            shares = f"{placed / total:.0%} of {total}", f"{right / placed:.0%}"
            withheld = f"{(hidden[PRIVATE] + hidden['']) / hidden.total():.0%} of {hidden.total()}"
            rows.append(
                [ontology or "by meaning", "text" if with_text else "title", *shares, withheld]
            )
    print_table(["ontology", "from", "placed", "right", "sensitive sites' pages left out"], rows)


def titles(first_row: int = 2) -> None:
    """Every other model-written title. The thresholds were set on those from row 1."""
    lines = Path(__file__).with_name("history_titles.tsv").read_text("utf-8").splitlines()
    outcomes: dict[bool, list[bool]] = {True: [], False: []}
    for expected, title in (line.split("\t") for line in lines[first_row::2]):
        # On enough sites to support itself, so that the words alone decide.
        filed = place([_page(number, title) for number in range(MIN_SOURCES)]).filed
        outcomes[expected == PRIVATE].append((filed[0].interest if filed else PRIVATE) == expected)
    withheld, right = (f"{sum(own)} of {len(own)}" for own in outcomes.values())
    say(f"Model-written titles: {withheld} private ones left out, {right} others placed rightly")


def _page(number: int, title: str, path: str = "/", text: str = "") -> Page:
    return Page(f"https://s{number}.test{path}", f"s{number}.test", title, 1, text)
