"""Every other command, its Python function and the service, on a small and a large store."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import sitecensus
from benchmarks.speed.corpus import Synthetic, write_pages
from benchmarks.speed.measuring import Bench, Measured, alone, family_memory, require
from benchmarks.speed.planning import TARGET
from sitecensus.pipeline.outputs import write_table

SITE = "site0.test"


def calls(folder: Path, html: Path) -> dict[str, tuple[list[object], Callable[[], object]]]:
    """By name, a command's arguments and the same work in Python."""
    pages, labels, report = folder / "pages.jsonl.zst", folder / "labels.csv", folder / "r.html"
    history, text = folder / "history.csv", folder / "text.parquet"
    sites, workbook = folder / "sites.txt", folder / "plan.xlsx"
    return {
        "import pages": ([pages], lambda: sitecensus.import_pages(pages)),
        "import labels": ([labels], lambda: sitecensus.import_labels(labels)),
        "status": ([], sitecensus.status),
        "status --list": ([], sitecensus.list_sites),
        "export text": ([text], lambda: sitecensus.export("text", text)),
        "extract": ([html], lambda: sitecensus.extract(html)),
        "score": ([], sitecensus.score),
        "predict --offline --report": (
            [report, "--sites", labels],
            lambda: sitecensus.predict(labels, offline=True, report=report),
        ),
        "plan --offline --output": (
            [workbook, sites, "--target", TARGET],
            lambda: sitecensus.plan(sites, TARGET, offline=True, output=workbook),
        ),
        "similar --offline": ([SITE], lambda: sitecensus.similar(SITE, offline=True)),
        "evaluate --labels": ([labels], lambda: sitecensus.evaluate(labels)),
        "train": ([], sitecensus.train),
        "tune --trials 5": ([], lambda: sitecensus.tune(trials=5)),
        "diagnose --report": ([report], lambda: sitecensus.diagnose(report)),
        "history profile": (
            [history, "--report", report],
            lambda: sitecensus.history.profile(history, report=report),
        ),
        "study": (["--report", report], lambda: sitecensus.study(report)),
    }


def measure(bench: Bench) -> None:
    by_size = sorted(bench.sites.iterdir(), key=lambda site: len(list(site.rglob("*.html"))))
    for sites, html in ((bench.sized(40), by_size[0]), (bench.sized(1000), by_size[-1])):
        corpus = Synthetic(bench.data, sites, 10)
        write_pages(bench.scratch / "pages.jsonl.zst", corpus.html())
        corpus.write_labels(bench.scratch / "labels.csv")
        (bench.scratch / "sites.txt").write_text("\n".join(corpus.names))
        visits = [
            (url, page.partition("<title>")[2].partition("<")[0]) for url, page in corpus.html()
        ]
        write_table(bench.scratch / "history.csv", ["url", "title"], visits)
        # Each interface has a home of its own, so that neither finds the other's work done.
        inside = bench.python("-m", __name__, bench.scratch, html, home=f"python {sites}")
        for name, (arguments, _) in calls(bench.scratch, html).items():
            run = bench.sitecensus(*name.split(), *arguments, home=f"command {sites}")
            pages = len(list(html.rglob("*.html"))) if name == "extract" else len(visits)
            python = f"the Python function, {json.loads(inside.output)[name]:.2f} s"
            alone(f"`{name}`, {pages:,} pages", f"{run.seconds:.1f} s", run, python)
        ask_the_service(bench, corpus.names, f"command {sites}")


def ask_the_service(bench: Bench, names: list[str], home: str) -> None:
    with bench.service(home) as (service, port):

        def ask(work: str, path: str, body: str | None = None) -> bytes:
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                started = time.perf_counter()
                headers = {"Content-Type": "application/json"} if path == "/predict" else {}
                connection.request("POST" if body else "GET", path, body, headers)
                content = (response := connection.getresponse()).read()
            used = Measured(time.perf_counter() - started, family_memory(service) / 1e9, "")
            require(response.status < 300, f"{path} answers")
            alone(f"The service, {work}, {len(names):,} sites", f"{used.seconds:.2f} s", used)
            return content

        ask("its first answer", "/health")
        ask("all sites at once", "/predict", json.dumps({"sites": names, "offline": True}))
        ask("one site explained", f"/predict?site={SITE}&explain=true")
        ask("similar sites", f"/similar?site={SITE}")
        saved = ask(
            "saving a plan", f"/plans?offline=true&target={quote(TARGET)}", "\n".join(names)
        )
        plan = f"/plans/{json.loads(saved)['id']}"
        ask("the plan as JSON", plan)
        ask("the plan as a workbook", f"{plan}/plan.xlsx")
        ask("the plan as a report", f"{plan}/plan.html")


if __name__ == "__main__":
    seconds = {}
    for name, (_, call) in calls(*map(Path, sys.argv[1:])).items():
        started = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - started
    print(json.dumps(seconds))
