"""Working through shards of sites on this machine's cores."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed

from pipeline.progress import progress
from pipeline.settings import Settings
from pipeline.text.records import Method

Work = Callable[[Sequence[int], Method], Counter[str]]
Shards = Sequence[Sequence[int]]


def on_cores(work: Work, shards: Shards, method: Method) -> Iterator[Counter[str]]:
    """Each shard's counts as it finishes."""
    workers = Settings().workers
    # Starting a process costs about as much as one shard.
    if len(shards) <= 2 or workers == 1:
        yield from (work(shard, method) for shard in shards)
        return
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    # Loky, unlike multiprocessing, does not run the caller's script again in each worker.
    # Naming the settings makes it replace idle workers that were started under others.
    settings = {name: value for name, value in os.environ.items() if name.startswith("SITECENSUS_")}
    pool = get_reusable_executor(workers or cpu_count(), timeout=3, env=settings)
    futures = [pool.submit(work, shard, method) for shard in shards]
    try:
        yield from (future.result() for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()


def add_up(title: str, shards: Shards, results: Iterable[Counter[str]]) -> Counter[str]:
    """The sum of the shards' counts, showing progress meanwhile."""
    total = Counter(sites=0)
    if shards:
        with progress(title, sum(map(len, shards))) as advance:
            for counts in results:
                total.update(counts)
                advance(counts["sites"], f"sites, {total['pages']:,} pages")
    return total
