"""Pages that would take a parser gigabytes or minutes. Run as a module, it reads each in a cap."""

import json
import resource
import sys
from pathlib import Path

from sitecensus.pipeline.html.notices import page_status
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.pruning.prune import prune_site

SPARE_BYTES = 400 << 20
CPU_SECONDS = 40
ENDING = "<p>The ferry leaves the harbour at dawn and reaches the islands by noon.</p>"


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


REOPENED = numbered("<b a=1 b=1 c=1 id={}>", 2400) + "<p>word " * 2400
TWELVE_NAMES = "".join(f" {letter}{{0}}" for letter in "abcdefghijkl")
HEAVY = {
    "reopened formatting": "<p>" + REOPENED,
    "in upper case": "<p>" + REOPENED.upper(),
    "in what looks like a script": "<svg><script><p>" + REOPENED + "</script></svg>",
    "in what looks like a value": '<!-- <i x=" --><p>' + REOPENED + '<!-- " -->',
    "ends that are hidden": "<p>" + numbered('<b id={} x="></b>">', 2400) + "<p>word " * 2400,
    "one long link": f"<p><a href='{'x' * 500_000}'>" + "<p>word " * 9000,
    "attributes": "<div " + numbered('a{}="<" ', 60_000) + ">",
    "attributes that hold tags": "<div " + numbered("a{}='<p>x</p>' ", 100_000) + ">",
    "names": numbered("<br a{0} b{0} c{0} d{0} e{0} f{0}>", 60_000),
    "attributes on the body": numbered("<body a{}>", 100_000),
    "attributes on few bodies": numbered(f"<body{TWELVE_NAMES}>", 8000),
    "names in few tags": numbered(f"<br{TWELVE_NAMES}>", 19_000),
    "nested code": ("<pre>" + "<span>a </span>" * 30) * 3000,
    "nesting": "<div>" * 100_000,
    "closed nesting": "<div>" * 40_000 + "</div>" * 40_000,
    "stray ends": "<span>" * 100_000 + "</x>" * 100_000,
    "misnesting": "<span><div></span></div>" * 50_000,
    "unfinished tags": "<a " * 100_000 + ">",
}


def main():
    page_status(RawPage("u", ENDING))
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    results = {}
    for name, markup in HEAVY.items():
        page = RawPage("u", f"<title>Ferries</title>{markup}{ENDING}")
        texts = [prune_site([page], method)[0] for method in ("main_text", "shared_leaves")]
        results[name] = [page_status(page), *(text.refusal or text.title for text in texts)]
        results[name].append(texts[1].text.endswith("by noon."))
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
