"""The whole `extract` command against a whole script on Resiliparse, which uses one core."""

import json
import resource
import tarfile
from pathlib import Path
from statistics import median

from benchmarks.speed.measuring import Bench, Measured, require, row

BASELINE = Path(__file__).with_name("baseline_extract.py")
ROUNDS = 5


def against_resiliparse(bench: Bench) -> None:
    with tarfile.open(bench.data / "templates.tar.xz") as archive:
        for member in archive:
            if member.isfile() and (path := Path(member.name)).match("news/*/*.html"):
                copy = bench.scratch.joinpath(*path.parts[-3:])
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(archive.extractfile(member).read())
    for folder in (bench.scratch / "news", *sorted(bench.sites.iterdir())):
        if any(folder.rglob("*.html")):
            compare(bench, folder)


def compare(bench: Bench, folder: Path) -> None:
    """Medians of alternating runs, so that neither alone pays for a cold disk."""
    commands = ("-m", "sitecensus", "extract", folder), (BASELINE, folder)
    rounds = [[with_cpu_seconds(bench, command) for command in commands] for _ in range(ROUNDS)]
    walls, times, peaks, texts = [], [], [], []
    for runs in zip(*rounds, strict=True):
        walls.append(median(run.seconds for run, _ in runs))
        times.append(f"{walls[-1]:.2f} s ({median(cpu for _, cpu in runs):.2f} s of CPU)")
        peaks.append(f"{max(run.peak_gb for run, _ in runs):.2f}")
        lines = runs[0][0].output.removesuffix("\n").split("\n")
        texts.append({page["path"]: page["text"] for page in map(json.loads, lines)})
    ours, theirs = texts
    found = [sum(bool(each.get(path)) for path in theirs) for each in texts]
    holds = ours.keys() >= theirs.keys() and found[0] >= 0.95 * found[1]
    check = require(holds, f"text from {found[0]:,} pages against {found[1]:,}")
    work = f"`extract`, {folder.name}, {len(theirs):,} pages"
    row(work, *times, f"{walls[1] / walls[0]:.2f}x", f"{' against '.join(peaks)} GB", check)


def with_cpu_seconds(bench: Bench, arguments: tuple[object, ...]) -> tuple[Measured, float]:
    """A process's count includes the workers that it waited for."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = bench.python(*arguments)
    return run, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
