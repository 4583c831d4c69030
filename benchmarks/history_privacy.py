"""How many hard private pages still count, and how many harmless ones are lost.

The sittings are model-written, so the figures are synthetic. Each private sitting is put into each
invented person's history in turn, two minutes after a harmless one.
"""

import lzma
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote_plus

from sitecensus.cli.output import print_table
from sitecensus.pipeline.history.cleaning import clean
from sitecensus.pipeline.history.interests import rank_interests, reportable
from sitecensus.pipeline.history.placing import place
from sitecensus.pipeline.history.records import Entry, Page
from sitecensus.pipeline.history.screening import screen
from sitecensus.pipeline.inputs.browsers.reader import read_history

FOLDER = Path(__file__).with_name("history_sittings")
START_S, DAY_S, PAGE_S, PAUSE_S = 1_700_000_000, 86_400, 60, 120

Sitting = Sequence[str]


def privacy(cases: Path, names: Sequence[str] = ("development", "fresh")) -> None:
    """A short history is one person's sittings. A long one adds them all to a case's history."""
    backgrounds = [_case(file) for file in sorted(cases.glob("*.History.xz"))]
    rows = []
    for name in names:
        people = _read(name)
        secrets = people.pop("private")
        everyone = [sitting for own in people.values() for sitting in own]
        short = [(own, list[Page]()) for own in people.values()]
        long = [(everyone, background) for background in backgrounds]
        for label, histories, is_dated in (
            ("short", short, True),
            ("long", long, True),
            ("long, undated", long, False),
        ):
            n = sum((_outcomes(secrets, *own, is_dated) for own in histories), Counter[str]())
            shares = (
                n["private counted"] / n["private"],
                n["private filed"] / n["private"],
                n["new name"] / n["histories"],
                1 - n["harmless filed"] / n["harmless"],
            )
            rows.append([f"{name}, {label}", *(f"{share:.1%}" for share in shares)])
    columns = ["private pages that count", "under an interest", "reports with a new name"]
    print_table(["histories", *columns, "harmless pages under no interest"], rows)


def _outcomes(
    secrets: Sequence[Sitting], sittings: Sequence[Sitting], background: list[Page], is_dated: bool
) -> Counter[str]:
    own = [entry for day, one in enumerate(sittings) for entry in _entries(one, day * DAY_S)]
    harmless, counts = _pages(own, is_dated), Counter[str]()
    *_, usual_names = _shown(background + harmless)
    for number, secret in enumerate(secrets):
        day = number % len(sittings)
        start = day * DAY_S + (len(sittings[day]) - 1) * PAGE_S + PAUSE_S
        private = _pages(list(_entries(secret, start)), is_dated)
        counted, filed, names = _shown(background + harmless + private)
        counts.update({
            "histories": 1,
            "new name": bool(names - usual_names),
            "private": len(private),
            "private counted": len(counted.intersection(private)),
            "private filed": len(filed.intersection(private)),
            "harmless": len(harmless),
            "harmless filed": len(filed.intersection(harmless)),
        })  # fmt: skip
    return counts


def _shown(pages: Sequence[Page]) -> tuple[set[Page], set[Page], set[str]]:
    """The pages that count, those under an interest, and the interests and topics named."""
    placed = place(pages)
    filed = reportable(placed.filed)
    names = {n for i in rank_interests(filed, placed.site_names) for n in (i.name, *i.topics)}
    counted = {one.page for one in screen(pages)}.difference(placed.unclear)
    return counted, {one.page for one in filed}, names


def _read(name: str) -> dict[str, list[Sitting]]:
    _, *parts = (FOLDER / f"{name}.txt").read_text("utf-8").split("\n== ")
    groups = (part.splitlines() for part in parts)
    return {person: [line.split(" ;; ") for line in lines] for person, *lines in groups}


def _case(file: Path) -> list[Page]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "History").write_bytes(lzma.decompress(file.read_bytes()))
        return _pages(read_history(Path(scratch, "History")), is_dated=True)


def _entries(sitting: Sitting, start: int) -> Iterator[Entry]:
    for number, visit in enumerate(sitting):
        host, _, title = visit.partition(" ")
        time = START_S + start + number * PAGE_S
        search = f"https://www.google.com/search?q={quote_plus(title)}"
        yield Entry(search if host == "?" else f"https://{host}/{time}", title, times=(time,))


def _pages(entries: Sequence[Entry], is_dated: bool) -> list[Page]:
    pages, searches, _ = clean(entries)
    return [page if is_dated else page._replace(times=()) for page in pages + searches]
