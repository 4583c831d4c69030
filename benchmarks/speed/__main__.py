"""python -m benchmarks.speed DATA SITES [PART...]

DATA holds templates.tar.xz and blogs/. SITES holds one folder of linked HTML files for each site,
such as unpacked Debian documentation packages. Linux only; run it on an idle machine.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed import (
    crawling,
    extracting,
    features,
    planning,
    predicting,
    scale,
    stopping,
    training,
    width,
)
from benchmarks.speed.measuring import Bench

PARTS = {
    "crawl": crawling.against_baseline,
    "crawl-cpu": crawling.cpu_a_page,
    "extract": extracting.against_resiliparse,
    "features": features.against_baseline,
    "train": training.against_baseline,
    "predict": predicting.measure,
    "stop": stopping.measure,
    "stop-choosing": partial(stopping.measure, half="choosing"),
    "at-once": stopping.many_at_once,
    "plan": planning.plan_a_list,
    "similar": planning.search_the_store,
    "width": width.measure,
    "scale": scale.measure,
    "scale-paper": partial(scale.measure, method="paper"),
    "long-list": crawling.memory_over_a_long_list,
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("sites", type=Path)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--size", type=float, default=1.0, help="scale the generated inputs")
parser.add_argument("--before", metavar="COMMIT", help="also run this one in `crawl-cpu`")
arguments = parser.parse_args()

print("| Work | sitecensus | Baseline | Ratio | Peak memory | Check |\n|---|---|---|---|---|---|")
for name in arguments.parts or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        folders = arguments.data.resolve(), arguments.sites.resolve(), Path(scratch)
        PARTS[name](Bench(*folders, arguments.size, arguments.before))
