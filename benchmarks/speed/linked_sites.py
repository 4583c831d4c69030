"""Linked sites for the benchmark of stopping early, in two halves that share no page.

The documentation sites are real. The others are synthetic: real text in generated layouts.
"""

import gzip
import json
import random
from collections import defaultdict
from html import escape
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.speed.corpus import html_sites

HALVES = ("choosing", "scoring")
SUBJECTS, MIN_WORDS, MAX_WORDS = 16, 80, 1200
# Of a layout: its sections, how the front page picks its stories, and whether they have folders.
LAYOUTS = {
    "one subject": (1, "even", False),
    "several sections": (4, "even", True),
    "misleading front page": (3, "first", True),
    "misleading, no folders": (3, "first", False),
}
_SMALL_PRINT = {
    "/about": "We are a small team of writers and editors, and have published here for years.",
    "/contact": "Write to the editors with a question or a correction, and we will answer soon.",
    "/privacy": "We keep your address only to send what you asked for, and share it with no one.",
}

Story = tuple[str, str]
"""A title and a text."""


class LinkedSite(NamedTuple):
    kind: str
    pages: dict[str, str]
    """HTML by path."""


def linked_sites(data: Path, sites: Path, half: str, each: int) -> list[LinkedSite]:
    """Half of the real sites, and `each` of every layout, with the panel's text and the blogs'."""
    side, draw = HALVES.index(half), random.Random(half)
    real = [pages for pages in html_sites(sites).values() if len(pages) >= 100][side::2]
    found = [LinkedSite("documentation", pages) for pages in real]
    blogs = list(_stories(data / "blogs", side).values())
    pools = (
        _by_subject(list(chain.from_iterable(_stories(data / "panel", side).values()))),
        [list(chain.from_iterable(blogs[at : at + 2])) for at in range(0, 400, 2)],
    )
    for kind, (count, front, has_folders) in LAYOUTS.items():
        for number in range(each):
            sections = draw.sample(pools[number % 2], count)
            sections = [draw.sample(stories, min(len(stories), 150)) for stories in sections]
            found.append(LinkedSite(kind, _laid_out(sections, front, has_folders, draw)))
    return found


def _stories(folder: Path, side: int) -> dict[str, list[Story]]:
    by_host = defaultdict(list)
    with gzip.open(folder / "pages.jsonl.gz", "rt") as lines:
        for page in map(json.loads, lines):
            host = urlsplit(page["url"]).hostname
            if crc32(host.encode()) % 2 == side and len(words := page["text"].split()) >= MIN_WORDS:
                title = page.get("title") or " ".join(words[:8])
                by_host[host].append((escape(title), escape(" ".join(words[:MAX_WORDS]))))
    return by_host


def _by_subject(stories: list[Story]) -> list[list[Story]]:
    """Clustered by their words, so that the sections owe nothing to the model under test."""
    words = TfidfVectorizer(stop_words="english", min_df=5, sublinear_tf=True)
    vectors = words.fit_transform(text for _, text in stories)
    subjects = defaultdict(list)
    clusters = KMeans(SUBJECTS, n_init=1, random_state=0).fit_predict(vectors)
    for story, subject in zip(stories, clusters, strict=True):
        subjects[subject].append(story)
    return [subject for subject in subjects.values() if len(subject) >= 40]


def _laid_out(
    sections: list[list[Story]], front: str, has_folders: bool, draw: random.Random
) -> dict[str, str]:
    """Each section has a page that lists its stories, and each story links to three more."""
    hubs, stories, paths = [], {}, []
    for section in sections:
        hubs.append(hub := f"/topic{draw.randrange(10**4)}/")
        folder = hub if has_folders else "/"
        paths.append([f"{folder}a-story-numbered-{draw.randrange(10**9)}" for _ in section])
        stories |= zip(paths[-1], section, strict=True)
    menu = "".join(f'<a href="{path}">More</a> ' for path in ["/", *hubs, *_SMALL_PRINT])

    def page(title: str, text: str, linked: list[str]) -> str:
        links = "".join(f'<li><a href="{path}">{stories[path][0]}</a></li>' for path in linked)
        main = f"<main><h1>{title}</h1><p>{text}</p><ul>{links}</ul></main>"
        return f"<!doctype html><title>{title}</title>{main}<footer><nav>{menu}</nav></footer>"

    def listing(linked: list[str]) -> str:
        return page("The latest", " ".join(stories[linked[0]][1].split()[:60]), linked)

    shown = paths[0][:30] if front == "first" else [p for own in paths for p in own[:10]]
    pages = {"/index.html": listing(shown)}
    pages |= {path: page(path[1:], text, []) for path, text in _SMALL_PRINT.items()}
    for hub, own in zip(hubs, paths, strict=True):
        pages[f"{hub}index.html"] = listing(own[::-1])
        pages |= {path: page(*stories[path], draw.sample(own, 3)) for path in own}
    return pages
