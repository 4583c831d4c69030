"""From stored HTML to a registered model, and again after a small change."""

import json
import shutil

from benchmarks.speed.corpus import Synthetic, write_pages
from benchmarks.speed.measuring import Bench, Measured, alone, compared, require

FITTING_STAGES = ("folds", "svr", "inlinks", "W", "ridge")


def against_baseline(bench: Bench) -> None:
    corpus = Synthetic(bench.data, bench.sized(1000), 50)
    bench.sitecensus("import", "pages", write_pages(bench.scratch / "p.jsonl.zst", corpus.html()))
    bench.sitecensus("import", "labels", corpus.write_labels(bench.scratch / "labels.csv"))

    def retrain(method: str, seed: int) -> Measured:
        changed = corpus.html(max(1, len(corpus.names) // 100), seed)
        changes = write_pages(bench.scratch / "changed.jsonl.zst", changed)
        bench.sitecensus("import", "pages", changes, home=method)
        return bench.sitecensus("train", "--method", method, home=method)

    theirs = bench.python("-m", "benchmarks.speed.baseline_training", "train")
    baseline = json.loads(theirs.output)
    for method in ("paper", "best"):
        shutil.copytree(bench.scratch / "home", bench.scratch / method)
        ours = bench.sitecensus("train", "--method", method, home=method)
        figures = bench.last_run("train", method)
        ratios = [figures[name] / baseline[name] for name in ("gender_rmse", "age_rmse")]
        agrees = max(ratios) < 1.03 and (method == "best" or min(ratios) > 0.97)
        check = require(agrees, "RMSE {:.2f} and {:.2f} times the baseline's".format(*ratios))
        fitting = sum(figures.get(stage, 0) for stage in FITTING_STAGES)
        both = [ours, theirs]
        compared(
            f"Five folds and the final fit, `{method}`", fitting, baseline["folds"], both, check
        )
        work = f"Stored HTML to a registered model, {figures['pages']:,.0f} pages, `{method}`"
        compared(work, ours.seconds, theirs.seconds, both, check)

        again = retrain(method, seed=1)
        flows = figures["seconds"], bench.last_run("train", method)["seconds"]
        note = "against our full run; without start-up, {1:.1f} s against {0:.1f} s".format(*flows)
        work = f"Retraining after 1% of sites changed, `{method}`"
        compared(work, again.seconds, ours.seconds, [again, ours], note)
        with bench.up(method):
            again = retrain(method, seed=2)
        alone(f"{work}, while `up` runs", f"{again.seconds:.1f} s", again)
