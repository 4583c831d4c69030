"""From stored real HTML to term vectors, timed by the stages of a real `train`."""

import json
import shutil
from collections import Counter
from math import hypot
from statistics import mean

from benchmarks.speed.corpus import html_sites, template_sites, write_pages
from benchmarks.speed.measuring import Bench, compared, require
from sitecensus.pipeline.features.terms import terms_of
from sitecensus.pipeline.outputs import write_table


def against_baseline(bench: Bench) -> None:
    found = [*html_sites(bench.sites).values(), *template_sites(bench.data).values()]
    sites = {f"site{number}.test": pages for number, pages in enumerate(found)}
    pages = ((f"http://{site}{path}", html) for site in sites for path, html in sites[site].items())
    bench.sitecensus("import", "pages", write_pages(bench.scratch / "pages.jsonl.zst", pages))
    # Any labels will do, since only the first stages are timed.
    labels = [(site, at % 10 / 10) for at, site in enumerate(sites)]
    write_table(bench.scratch / "labels.csv", ["site", "gender:female"], labels)
    bench.sitecensus("import", "labels", bench.scratch / "labels.csv")

    theirs = bench.python("-m", "benchmarks.speed.baseline_training")
    baseline = json.loads(theirs.output)
    for method in ("paper", "best"):
        # In a home of its own, since the gate prunes the default way after either method.
        shutil.copytree(bench.scratch / "home", bench.scratch / method)
        ours = bench.sitecensus("train", "--method", method, home=method)
        stages = bench.last_run("train", method)
        seconds, check = stages["prune"] + stages["features"], "another pruner"
        if method == "paper":
            cosine = _agreement(bench, baseline["sample"])
            check = require(cosine > 0.95, f"mean cosine {cosine:.3f}")
        work = f"Stored HTML to features, {stages['pages']:,.0f} real pages, `{method}`"
        compared(work, seconds, baseline["features"], [ours, theirs], check)


def _agreement(bench: Bench, sample: dict[str, str]) -> float:
    file = bench.scratch / "text.jsonl"
    bench.sitecensus("export", "text", file, "--method", "paper", home="paper")
    cosines = []
    for page in map(json.loads, filter(None, file.read_text().split("\n"))):
        ours = Counter(terms_of(f"{page['title']} {page['text']}") if page["url"] in sample else ())
        if ours and (theirs := Counter(sample[page["url"]].split())):
            dot = sum(count * theirs[term] for term, count in ours.items())
            cosines.append(dot / hypot(*ours.values()) / hypot(*theirs.values()))
    return mean(cosines)
