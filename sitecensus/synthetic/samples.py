"""The tutorials' files. Their text is model-written or generated, and every figure is made up."""

import csv
import json
from collections.abc import Iterable, Iterator
from datetime import date
from importlib.resources import files
from random import Random

from sitecensus.synthetic.web import Web, generate_web

LABELLED_SITES = 50
_WRITTEN = files("sitecensus.synthetic") / "sample_files"
_HISTORY_YEAR = 2026


def sample_files() -> dict[str, str]:
    """Each file's text, by its name."""
    web = generate_web(".example", LABELLED_SITES, pages=6, words=(60, 100))
    return {
        "pages.jsonl": (_WRITTEN / "pages.jsonl").read_text("utf-8"),
        "placements.csv": (_WRITTEN / "placements.csv").read_text("utf-8"),
        "labelled-pages.jsonl": _lines(_pages(web)),
        "labels.csv": _lines(_labels(web)),
        "history.jsonl": _lines(_visits()),
    }


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _pages(web: Web) -> Iterator[str]:
    for site, pages in web.pages.items():
        for path, html in pages.items():
            yield json.dumps({"url": f"http://{site}{path}", "html": html})


def _labels(web: Web) -> Iterator[str]:
    labels = web.labels
    yield ",".join(["site", "visitors", *labels.groups])
    for site, visitors, shares in zip(labels.sites, labels.visitors, labels.shares, strict=True):
        yield ",".join([site, *(f"{figure:g}" for figure in (visitors, *shares))])


def _visits() -> Iterator[str]:
    """A record a visit, on an evening of one of the months that its page lists."""
    random = Random(0)
    for page in csv.DictReader((_WRITTEN / "visited.csv").read_text("utf-8").splitlines()):
        for _ in range(int(page["visits"])):
            day = date(_HISTORY_YEAR, int(random.choice(page["months"])), random.randint(2, 27))
            time = f"{day}T{random.randint(17, 22)}:{random.randrange(60):02}:00Z"
            yield json.dumps({"url": page["url"], "title": page["title"], "visit_time": time})
