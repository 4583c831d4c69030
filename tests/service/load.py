"""Load on the real `serve` command: `python -m tests.service.load [RATE] [SECONDS]`.

It asks for the stored sites of the current home, shuffled. Requests leave on a fixed timetable,
and each is timed from when it was due, so a stalled service cannot hide behind a waiting client.
"""

import asyncio
import random
import re
import subprocess
import sys
from itertools import cycle, islice
from time import perf_counter
from urllib.parse import quote

import numpy as np
import psutil
from sqlalchemy import select

from pipeline.store.database import connect
from pipeline.store.tables import sites

CONNECTIONS = 64


async def latencies(port, names, rate):
    idle = asyncio.Queue()
    for _ in range(CONNECTIONS):
        idle.put_nowait(await asyncio.open_connection("127.0.0.1", port))

    async def ask(name, due):
        reader, writer = connection = await idle.get()
        writer.write(
            f"GET /predict?site={quote(name)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        idle.put_nowait(connection)
        assert head.startswith(b"HTTP/1.1 200") and name.encode() in body, body
        return perf_counter() - due

    started, asked = perf_counter(), []
    for number, name in enumerate(names):
        due = started + number / rate
        await asyncio.sleep(due - perf_counter())
        asked.append(asyncio.create_task(ask(name, due)))
    return np.array(await asyncio.gather(*asked)), perf_counter() - started


def main(rate=500, seconds=20):
    with connect().connect() as connection:
        names = list(connection.scalars(select(sites.c.name).where(sites.c.status == "ok")))
    random.Random(0).shuffle(names)
    command = [sys.executable, "-m", "sitecensus", "serve", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(re.search(r":(\d+)", service.stdout.readline())[1])
            asyncio.run(latencies(port, names[:CONNECTIONS], rate))
            cpu_before = sum(service.cpu_times()[:2])
            asked = list(islice(cycle(names), rate * seconds))
            waits, elapsed = asyncio.run(latencies(port, asked, rate))
            cpu_ms = 1000 * (sum(service.cpu_times()[:2]) - cpu_before) / len(asked)
        finally:
            service.terminate()
    median, high = 1000 * np.percentile(waits, [50, 99])
    print(
        f"{len(names):,} sites, {len(asked) / elapsed:.0f} requests/s, median {median:.1f} ms, "
        f"99% under {high:.1f} ms, {cpu_ms:.2f} ms of the service's CPU a request"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
