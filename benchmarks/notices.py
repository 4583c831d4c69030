"""Both errors of the notice judge: notices that pass, and real short pages that are refused.

    python -m benchmarks.notices [DATA [SITES]]

DATA holds panel/, and SITES a folder of HTML files for each site. The notices are model-written,
apart from the training examples.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from pathlib import Path

from benchmarks.speed.corpus import html_sites
from sitecensus.pipeline.addresses import host_of, site_of
from sitecensus.pipeline.html.notice_classifier import KINDS
from sitecensus.pipeline.html.notices import SHORT_PAGE_WORDS, page_status
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.status import Status

NOTICES = Path(__file__).parents[1] / "tests/pipeline/html/notices.jsonl"
FRONT_PAGE, INNER_PAGE = "https://example.test/", "https://example.test/news/today"
_OWN_WORDS = ("panel", "page", "meta", "snippet")


def real_pages(data: Path, held_out: bool) -> Iterator[tuple[str, RawPage]]:
    """The kind and text of each real page of half of the sites. Training sees the other half."""
    for name in ("pages.jsonl.gz", "short-texts.jsonl.gz"):
        with gzip.open(data / "panel" / name) as lines:
            for row in map(json.loads, lines):
                site = site_of(host_of(row["url"]), ())
                is_held_out = sha256(site.encode()).digest()[0] % 2 == 1
                if is_held_out == held_out:
                    yield row.get("kind", "panel"), RawPage(row["url"], row["text"], row["title"])


def as_html(page: RawPage) -> RawPage:
    """With no link or form, which is the layout that is likeliest to be refused."""
    return RawPage(page.url, f"<title>{escape(page.title or '')}</title><p>{escape(page.body)}")


def written_verdicts(url: str = FRONT_PAGE) -> dict[str, Counter[str]]:
    """The statuses given to each kind of model-written page. Only "content" is no notice."""
    verdicts: dict[str, Counter[str]] = {}
    for row in map(json.loads, NOTICES.read_bytes().splitlines()):
        status = page_status(RawPage(url, row["html"]))
        verdicts.setdefault(row["kind"], Counter())[status.value] += 1
    return verdicts


def score_written_pages(url: str) -> None:
    verdicts = written_verdicts(url)
    for kind, counts in sorted(verdicts.items()):
        print(f"{kind:20}", dict(counts.most_common()))
    notices = sum((counts for kind, counts in verdicts.items() if kind != "content"), Counter())
    print(f"{notices.total() - notices['ok']} of {notices.total()} notices caught at {url}")


def score_real_pages(data: Path) -> None:
    short = [
        (kind, page)
        for kind, page in real_pages(data, held_out=True)
        if kind in _OWN_WORDS and len(page.body.split()) <= SHORT_PAGE_WORDS
    ]
    sets = {kind: [page for each, page in short if each == kind] for kind, _ in short}
    sets["all"] = [page for _, page in short]
    sets["as HTML, 8+ words"] = [as_html(p) for p in sets["all"] if len(p.body.split()) >= 8]
    for name, pages in sets.items():
        refused = Counter(status.value for status in map(page_status, pages) if status != Status.OK)
        share = refused.total() / len(pages)
        print(f"{name:20}{refused.total():4} of {len(pages):5} refused, {share:.2%}", dict(refused))


def score_sites(folder: Path) -> None:
    """The bar for inner pages was set on every other site; these are the rest."""
    sites = list(html_sites(folder).values())[1::2]
    pages = [RawPage(FRONT_PAGE + path[1:], html) for site in sites for path, html in site.items()]
    # A page that only forwards to another is no content either.
    pages = [page for page in pages if 'http-equiv="refresh"' not in page.body.lower()]
    taken = Counter(each.value for each in map(page_status, pages) if each in KINDS[1:])
    print(f"{taken.total()} of {len(pages)} pages of {len(sites)} sites are notices", dict(taken))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("sites", type=Path, nargs="?")
    arguments = parser.parse_args()
    for url in (FRONT_PAGE, INNER_PAGE):
        score_written_pages(url)
    if arguments.data:
        score_real_pages(arguments.data)
    if arguments.sites:
        score_sites(arguments.sites)


if __name__ == "__main__":
    main()
