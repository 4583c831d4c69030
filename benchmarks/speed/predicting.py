"""Asking for estimates: from a cold command, for a long list, and through the service."""

import asyncio
import gc
import json
import random
import re
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.speed.corpus import Synthetic, write_pages
from benchmarks.speed.measuring import Bench, Measured, alone, family_memory, require

CONNECTIONS = 64
LOAD_SECONDS = 10
_PREDICTIONS = """
import json, sys, time, sitecensus
seconds = []
for _ in range(4):
    started = time.perf_counter()
    sitecensus.predict(sys.argv[1], offline=True, model=sys.argv[2])
    seconds.append(time.perf_counter() - started)
print(json.dumps(seconds[1:]))
"""


def measure(bench: Bench) -> None:
    corpus = Synthetic(bench.data, bench.sized(10_000), 10)
    bench.sitecensus("import", "pages", write_pages(bench.scratch / "p.jsonl.zst", corpus.html()))
    bench.sitecensus("import", "labels", listed := corpus.write_labels(bench.scratch / "l.csv"))
    run = bench.sitecensus("train")
    alone(f"`train`, {len(corpus.names):,} labelled sites of 10 pages", f"{run.seconds:.0f} s", run)

    for work, arguments in {
        "`--help`": ["--help"],
        "`predict --offline`, one site, database stopped": [
            "predict",
            "--offline",
            corpus.names[0],
        ],
    }.items():
        runs = [bench.sitecensus(*arguments) for _ in range(5)]
        alone(work, f"{median(run.seconds for run in runs):.2f} s", runs[0], "median of five")

    score_the_store(bench, corpus, listed)
    load_the_service(bench, corpus)


def score_the_store(bench: Bench, corpus: Synthetic, listed: Path, home: str = "home") -> None:
    count = len(corpus.names)
    size = f"{count:,} sites of {corpus.pages} pages"
    for model in ("default", "starter"):
        asked = "--offline", "--model", model, "--sites", listed, "--format", "csv"
        runs = [bench.sitecensus("predict", *asked, home=home) for _ in range(3)]
        answered = runs[0].output.count(",ok,")
        require(answered > 0.99 * count, f"{answered:,} answered")
        rate = count / median(run.seconds for run in runs)
        inside = bench.python("-c", _PREDICTIONS, listed, model, home=home)
        running = f"{count / median(json.loads(inside.output)):,.0f} in a running process"
        work = f"`predict --offline --model {model}`, {size}, start-up included"
        alone(work, f"{rate:,.0f} sites/s", runs[0], running)
    for work in ("`score` with a new champion", "`score` again"):
        run = bench.sitecensus("score", home=home)
        rate = count / bench.last_run("score", home)["scores"]
        alone(f"{work}, {size}", f"{run.seconds:.1f} s", run, f"its last task, {rate:,.0f} sites/s")


def load_the_service(bench: Bench, corpus: Synthetic, home: str = "home") -> None:
    names = random.Random(0).sample(corpus.names, len(corpus.names))
    with bench.service(home) as (service, port):
        asyncio.run(_latencies(port, names[:CONNECTIONS], 100))
        for rate in (500, 1000):
            asked = list(islice(cycle(names), rate * LOAD_SECONDS))
            waits, seconds = asyncio.run(_latencies(port, asked, rate))
            middle, high = 1000 * np.percentile(waits, [50, 99])
            alone(
                f"The service, sites of {corpus.pages} pages, offered {rate} a second",
                f"{len(asked) / seconds:.0f} requests/s, 99% under {high:.0f} ms",
                Measured(seconds, family_memory(service) / 1e9, ""),
                f"median {middle:.0f} ms",
            )


async def _latencies(port: int, names: list[str], rate: int) -> tuple[list[float], float]:
    """Each request is timed from when it was due, so a stall cannot hide in the client."""
    gc.freeze()  # Or this process's own collections would be timed as the service's stalls.
    idle: asyncio.Queue = asyncio.Queue()
    for _ in range(CONNECTIONS):
        idle.put_nowait(await asyncio.open_connection("127.0.0.1", port))

    async def ask(name: str, due: float) -> float:
        reader, writer = connection = await idle.get()
        writer.write(f"GET /predict?site={name} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        idle.put_nowait(connection)
        require(head.startswith(b"HTTP/1.1 200") and name.encode() in body, "each is answered")
        return perf_counter() - due

    started, asked = perf_counter(), []
    for number, name in enumerate(names):
        due = started + number / rate
        await asyncio.sleep(due - perf_counter())
        asked.append(asyncio.create_task(ask(name, due)))
    return await asyncio.gather(*asked), perf_counter() - started
