"""A folder of one site's HTML files to pruned text, on every core.

Between the two passes each page waits in this process as a pickle, which is far smaller than its
HTML or its objects. Workers hold one batch at a time.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.records import PageText
from sitecensus.pipeline.inputs.html_folders import SavedFile, list_files, read_if_html
from sitecensus.pipeline.pruning.prune import (
    STEPS,
    Pruner,
    Unpruned,
    prune_page,
    read_page,
    warn_if_refused,
)
from sitecensus.pipeline.stages.brief_pool import brief_pool

T = TypeVar("T")

_BATCH_BYTES = 1 << 20
_PICKLED_BATCH_BYTES = 200_000  # Most of a page's HTML is markup.


def prune_folder(folder: Path, pruner: Pruner) -> Iterator[PageText]:
    """What `prune_site` gives for the folder's pages, less structure, in the order of paths."""
    if not folder.is_dir():
        raise InputError(folder, "is not a folder")
    batches = list(_batches(list_files(folder), lambda file: file.size, _BATCH_BYTES))
    waiting: deque[bytes] = deque()

    def parts_of(read: Iterable[tuple[list[bytes], list[object]]]) -> Iterator[object]:
        for pages, parts in read:
            waiting.extend(pages)
            yield from parts

    with brief_pool(len(batches)) as map_in_order:
        read = map_in_order(partial(_read_batch, pruner), batches)
        shared = pickle.dumps(STEPS[pruner].shared(parts_of(read)))
        if not waiting:
            raise InputError(folder, "holds no HTML files")
        pages = (waiting.popleft() for _ in range(len(waiting)))
        # The counts go with every batch, so they must not outweigh it.
        pickled = _batches(pages, len, max(_PICKLED_BATCH_BYTES, 2 * len(shared)))
        for texts in map_in_order(partial(_prune_batch, pruner, shared), pickled):
            yield from map(warn_if_refused, texts)


def _read_batch(pruner: Pruner, files: list[SavedFile]) -> tuple[list[bytes], list[object]]:
    steps, pages, parts = STEPS[pruner], [], []
    for raw in filter(None, map(read_if_html, files)):
        pages.append(pickle.dumps(page := read_page(raw, steps, with_structure=False)))
        if isinstance(page, Unpruned):
            parts.append(steps.parts(page.content))
    return pages, parts


def _prune_batch(pruner: Pruner, shared: bytes, pages: list[bytes]) -> list[PageText]:
    counts = pickle.loads(shared)
    return [prune_page(pickle.loads(page), counts, STEPS[pruner]) for page in pages]


def _batches(items: Iterable[T], size_of: Callable[[T], int], least: int) -> Iterator[list[T]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item)) >= least:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
