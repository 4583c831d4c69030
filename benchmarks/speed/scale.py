"""The paper's full size, and a tenth of it, from import to evaluation."""

from benchmarks.speed.corpus import Synthetic, write_pages
from benchmarks.speed.measuring import Bench, alone, require
from benchmarks.speed.predicting import load_the_service, score_the_store
from benchmarks.speed.training import FITTING_STAGES

PAPER_SITES, PAPER_PAGES = 8215, 100


def measure(bench: Bench, method: str = "best") -> None:
    tenth: dict[str, float] = {}
    for sites in (bench.sized(PAPER_SITES) // 10, bench.sized(PAPER_SITES)):
        corpus, home = Synthetic(bench.data, sites, PAPER_PAGES), str(sites)
        pages = write_pages(bench.scratch / "pages.jsonl.zst", corpus.html())
        labels = corpus.write_labels(bench.scratch / "labels.csv")
        bench.sitecensus("import", "labels", labels, home=home)
        changes = write_pages(
            bench.scratch / "changed.jsonl.zst", corpus.html(sites // 100, seed=1)
        )
        for work, arguments in {
            "import pages": ["import", "pages", pages],
            f"train --method {method}": ["train", "--method", method],
            "import 1% of the sites anew": ["import", "pages", changes],
            "train again": ["train", "--method", method],
        }.items():
            run, notes = bench.sitecensus(*arguments, home=home), []
            if work in tenth:
                notes.append(f"{run.seconds / tenth[work]:.1f} times a tenth's")
            tenth.setdefault(work, run.seconds)
            if work.startswith("train"):
                stages = bench.last_run("train", home)
                require(stages["pages"] > 0.99 * sites * PAPER_PAGES, "nearly all pages were used")
                timed = [
                    s for s in ("prune", "features", "profiles", *FITTING_STAGES) if s in stages
                ]
                notes.append(", ".join(f"{stage} {stages[stage]:.0f} s" for stage in timed))
            elif work == "import pages":
                notes.append(
                    bench.sitecensus("status", home=home).output.split("\n")[1].split(", ")[-1]
                )
            alone(
                f"{work}, {sites * PAPER_PAGES:,} pages",
                f"{run.seconds:.0f} s",
                run,
                "; ".join(notes),
            )
    if method == "best":
        score_the_store(bench, corpus, labels, home)
        load_the_service(bench, corpus, home)
