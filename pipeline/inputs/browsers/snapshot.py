"""A SQLite database that another program holds open, as of its last commit, in memory.

SQLite would wait for the browser's lock, write beside the file, or need a copy on disk. So the
bytes are read as they are and the logs applied here, following sqlite.org/fileformat2.html.
"""

import sqlite3
import struct
import time
from pathlib import Path

import numpy as np

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.compression import open_bytes

SQLITE_MAGIC = b"SQLite format 3\0"
MAX_DATABASE_BYTES = 1 << 30
ATTEMPTS = 20
_TOO_LARGE = f"is larger than the limit of {MAX_DATABASE_BYTES >> 30} GiB"
_WAL_HEADER = struct.Struct(">8I")
_WAL_BYTE_ORDERS = {0x377F0682: "<u4", 0x377F0683: ">u4"}
_FRAME_HEADER_WORDS = 6
_JOURNAL_HEADER = struct.Struct(">8s5I")
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")


def open_snapshot(path: Path) -> sqlite3.Connection:
    """A private connection to the committed state. Nothing on disk is locked or written."""
    image, wal, journal = _read_together(path.resolve())
    _roll_back(image, journal)
    _apply_wal(image, wal)
    image[18:20] = b"\1\1"  # A database in memory cannot be in WAL mode.
    connection = sqlite3.connect(":memory:")
    connection.deserialize(image)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.execute("PRAGMA temp_store = MEMORY")  # Large sorts would spill to a file.
    return connection


def _read_together(path: Path) -> list[bytearray]:
    """The database and its two logs, read again if the browser wrote in between."""
    paths = [path, Path(f"{path}-wal"), Path(f"{path}-journal")]
    for _ in range(ATTEMPTS):
        before = [_version(each) for each in paths]
        if sum(size for size, _ in before) > MAX_DATABASE_BYTES:
            raise InputError(path, _TOO_LARGE)
        contents = [_image(path), *map(_log, paths[1:])]
        if before == [_version(each) for each in paths]:
            return contents
        time.sleep(0.05)
    raise InputError(path, "keeps changing while it is read; try again or close the browser")


def _version(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _image(path: Path) -> bytearray:
    image = bytearray()
    with open_bytes(path) as stream:
        while chunk := stream.read(1 << 20):
            image += chunk
            if len(image) > MAX_DATABASE_BYTES:
                raise InputError(path, _TOO_LARGE)
    return image


def _log(path: Path) -> bytearray:
    try:
        return bytearray(path.read_bytes())
    except FileNotFoundError:
        return bytearray()


def _apply_wal(image: bytearray, wal: bytearray) -> None:
    """Copy in the frames up to the last commit whose salts and checksums hold."""
    if len(wal) < _WAL_HEADER.size:
        return
    magic, _, page_size, _, *salts, first_sum, second_sum = _WAL_HEADER.unpack_from(wal)
    width = _FRAME_HEADER_WORDS + page_size // 4
    count = (len(wal) - _WAL_HEADER.size) // (4 * width)
    if magic not in _WAL_BYTE_ORDERS or page_size.bit_count() != 1 or not count:
        return
    frames = np.frombuffer(wal, ">u4", count * width, _WAL_HEADER.size).reshape(count, width)
    words = frames.view(_WAL_BYTE_ORDERS[magic])
    # Each checksum continues from the one stored before it, so all are checked side by side.
    sums = np.vstack([[first_sum, second_sum], frames[:-1, 4:6]]).astype(np.uint32)
    for column in (0, *range(_FRAME_HEADER_WORDS, width, 2)):
        sums[:, 0] += words[:, column] + sums[:, 1]
        sums[:, 1] += words[:, column + 1] + sums[:, 0]
    is_sound = (frames[:, 2:4] == salts).all(axis=1) & (frames[:, 4:6] == sums).all(axis=1)
    commits = np.flatnonzero(np.logical_and.accumulate(is_sound) & (frames[:, 1] > 0))
    if len(commits):
        _resize(image, min(int(frames[commits[-1], 1]) * page_size, len(image) + len(wal)))
        for frame in frames[: commits[-1] + 1]:
            _put_page(image, int(frame[0]), frame[_FRAME_HEADER_WORDS:].tobytes())


def _roll_back(image: bytearray, journal: bytearray) -> None:
    """Restore the pages that an unfinished transaction has already overwritten."""
    at = 0
    while journal.startswith(_JOURNAL_MAGIC, at) and at + _JOURNAL_HEADER.size <= len(journal):
        _, records, nonce, pages, sector, page_size = _JOURNAL_HEADER.unpack_from(journal, at)
        if not sector or not page_size:
            return
        del image[pages * page_size :]
        at += sector
        for _ in range(min(records, (len(journal) - at) // (page_size + 8))):
            number, page, checksum = struct.unpack_from(f">I{page_size}sI", journal, at)
            if (nonce + sum(page[page_size - 200 : 0 : -200])) & 0xFFFFFFFF != checksum:
                return
            _put_page(image, number, page)
            at += page_size + 8
        at += -at % sector


def _resize(image: bytearray, size: int) -> None:
    del image[size:]
    image.extend(bytes(size - len(image)))


def _put_page(image: bytearray, number: int, page: bytes) -> None:
    if 0 < number * len(page) <= len(image):
        image[(number - 1) * len(page) : number * len(page)] = page
