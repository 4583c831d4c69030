"""Asking for estimates: from a cold command, for a long list, and through the service."""

import asyncio
import random
import re
import subprocess
import sys
from itertools import cycle, islice
from statistics import median
from time import perf_counter

import numpy as np
import psutil

from benchmarks.speed.corpus import Synthetic, write_pages
from benchmarks.speed.measuring import Bench, Measured, alone, family_memory, require

CONNECTIONS = 64
LOAD_SECONDS = 10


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

    run = bench.sitecensus("predict", "--offline", "--sites", listed, "--format", "csv")
    answered = run.output.count(",ok,")
    check = require(answered > 0.99 * len(corpus.names), f"{answered:,} answered")
    rate = f"{len(corpus.names) / run.seconds:,.0f} sites/s"
    alone(f"`predict --offline`, {len(corpus.names):,} sites, start-up included", rate, run, check)
    load_the_service(bench, corpus)


def load_the_service(bench: Bench, corpus: Synthetic, home: str = "home") -> None:
    names = random.Random(0).sample(corpus.names, len(corpus.names))
    command = [sys.executable, "-m", "sitecensus", "serve", "--port", "0"]
    with psutil.Popen(
        command, env=bench.environment(home), stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            port = int(re.search(r":(\d+)", service.stdout.readline())[1])
            asyncio.run(_latencies(port, names[:CONNECTIONS], 100))
            for rate in (500, 1000):
                asked = list(islice(cycle(names), rate * LOAD_SECONDS))
                waits, seconds = asyncio.run(_latencies(port, asked, rate))
                middle, high = 1000 * np.percentile(waits, [50, 99])
                figure = f"{len(asked) / seconds:.0f} requests/s, 99% under {high:.0f} ms"
                used = Measured(seconds, family_memory(service) / 1e9, "")
                alone(
                    f"The service, sites of {corpus.pages} pages, offered {rate} a second",
                    figure,
                    used,
                    f"median {middle:.0f} ms",
                )
        finally:
            service.terminate()


async def _latencies(port: int, names: list[str], rate: int) -> tuple[list[float], float]:
    """Each request is timed from when it was due, so a stall cannot hide in the client."""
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
