"""`sitecensus history ...` and `sitecensus import ontology`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from sitecensus import history
from sitecensus.cli import person_models
from sitecensus.cli.flags import with_flags
from sitecensus.cli.output import note, print_rows, print_table, say
from sitecensus.pipeline.plurals import counted
from sitecensus.spiders.arguments import CrawlArguments

IP_SERVICE = "https://checkip.amazonaws.com"
INTERESTS_PRINTED = 10

history_app = App(
    name="history",
    help="""Profile your own browser history, and train on donated ones.

    Example: sitecensus history profile
    """,
)


@history_app.command
def export(
    file: Path | None = None, /, *, output: Path | None = None, browser: str | None = None
) -> None:
    """Print every visited web address, unfiltered, as CSV.

    Example: sitecensus history export places.sqlite --output history.csv

    Args:
        file: A browser's history file, a Takeout export or a CSV. By default, all your browsers.
        output: Write to this file, readable by you alone.
        browser: Read only this browser, such as firefox.
    """
    from sitecensus.history.files import EXPORT_COLUMNS, export_row

    entries = history.export(file, output=output, browser=browser)
    if output:
        note(f"Wrote {len(entries):,} addresses to {output}")
    else:
        print_rows(EXPORT_COLUMNS, map(export_row, entries), "csv")


@history_app.command
@with_flags(CrawlArguments)
def profile(
    file: Path | None = None,
    /,
    *,
    browser: str | None = None,
    report: Annotated[Path, Parameter(alias="--output")] = Path("history-profile.html"),
    since: str | None = None,
    until: str | None = None,
    drop: Annotated[tuple[str, ...], Parameter(alias="--exclude")] = (),
    show_pages: bool = False,
    ontology: str | None = None,
    method: str | None = None,
    model: str | None = None,
    fetch: bool = False,
    ip: str | None = None,
    public_ip: bool = False,
    ip_service: Annotated[str, Parameter(env_var="SITECENSUS_IP_SERVICE")] = IP_SERVICE,
    geoip: Path | None = None,
    **options: Any,
) -> None:
    """Your interests, gender, age and country, with an HTML report. By default nothing is sent.

    Example: sitecensus history profile --browser firefox --report me.html

    Args:
        file: A browser's history file, a Takeout export or a CSV. By default, all your browsers.
        browser: Read only this browser, such as firefox.
        report: The HTML file to write, readable by you alone.
        since: The first year, month or day to include, such as 2026-03.
        until: The last year, month or day to include.
        drop: Sites to leave out, with commas between them.
        show_pages: List the pages and searches behind each interest, for your own eyes.
        ontology: Match words to interests, shopping or an imported ontology, not by meaning.
        method: Which trained person model to use. By default, the one trained last.
        model: Guess from this site model, in place of a person model.
        fetch: Download visited pages into memory, without cookies or query strings.
        ip: An IP address whose country to look up, offline.
        public_ip: Ask --ip-service for this machine's public IP address.
        ip_service: A URL that answers with the caller's address.
        geoip: A .mmdb file to use in place of the built-in country data.
    """
    from sitecensus.reports.history import verdicts

    result = history.profile(
        file,
        browser=browser,
        report=report,
        since=since,
        until=until,
        drop=_sites(drop),
        show_pages=show_pages,
        ontology=ontology,
        method=method,
        model=model,
        fetch=fetch,
        ip=ip,
        ip_service=ip_service if public_ip else None,
        geoip=geoip,
        **options,
    )
    read = result.coverage
    pages, sites = counted(read.pages, "page"), counted(read.sites, "site")
    say(f"{', '.join(read.sources)}: {pages} on {sites}\n")
    for attribute, words, shares, reasons in verdicts(result):
        figures = ", ".join(f"{group} {share:.0%}" for group, share in shares.items())
        say(f"{attribute.capitalize():<9}{words}{f' ({figures})' if figures else ''}")
        for direction, names in reasons.items():
            say(f"{'':<9}towards {direction}: {', '.join(names)}")
    say(f"\n{result.basis}\n")
    if result.interests:
        rows = [
            (i.name, f"{i.share:.0%}", i.pages, ", ".join(i.topics[:2])) for i in result.interests
        ]
        print_table(["Interest", "Share", "Pages", "Topics"], rows[:INTERESTS_PRINTED])
    else:
        say("Interests: not enough to say")
    left_out = "".join(f"\n{count:>9,} {reason}" for reason, count in read.dropped.items())
    say(f"\nOf {counted(read.addresses, 'address')}:\n{read.placed:>9,} placed{left_out}")
    say(f"\nReport: {report}")


@history_app.command
def donate(
    file: Path | None = None,
    /,
    *,
    output: Path = Path("donation.csv"),
    browser: str | None = None,
    gender: str | None = None,
    age: int | None = None,
    drop: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    yes: bool = False,
) -> None:
    """Write your gender, age band and visits by site to a file for training. Sends nothing.

    Example: sitecensus history donate --output donation.csv

    Args:
        file: A browser's history file, a Takeout export or a CSV. By default, all your browsers.
        output: The file to write, readable by you alone.
        browser: Read only this browser, such as firefox.
        gender: female, male or non-binary. Asked for if not given.
        age: In years; only its band is written. Asked for if not given.
        drop: Sites to leave out, with commas or spaces between them.
        yes: Write the file without asking.
    """
    from sitecensus.cli import donating

    donation = history.donate(
        file,
        gender=gender or donating.ask_gender(),
        age=donating.ask_age() if age is None else age,
        output=output,
        browser=browser,
        drop=_sites(drop),
        review=donating.show if yes else donating.review,
    )
    note(f"Wrote {output}. Nothing was sent." if donation else "Nothing was written.")


history_app.command(person_models.train)
history_app.command(person_models.predict)


@with_flags(CrawlArguments)
def import_ontology(
    *files: Path,
    name: str | None = None,
    root: str | None = None,
    depth: int = 4,
    download: bool = False,
    **options: Any,
) -> None:
    """Import an interest hierarchy: DMOZ RDF, Curlie's dump, or the IAB's or Shopify's taxonomy.

    Example: sitecensus import ontology content.rdf.u8.gz --root Top/Shopping --name dmoz

    Args:
        files: The hierarchy's files.
        name: What --ontology calls it. By default, the first file's name.
        root: The concept whose children become the top concepts.
        depth: Levels to keep below the root. Deeper concepts join their ancestor.
        download: Also download the listed sites for the concepts' documents.
    """
    found = history.import_ontology(
        files, name=name, root=root, depth=depth, download=download, **options
    )
    say(
        f"Imported {found.name!r}: {found.concepts:,} concepts in {found.levels} levels, "
        f"{found.top_concepts:,} at the top and {found.sensitive:,} never reported."
    )
    if download:
        say(f"Downloaded {found.downloaded:,} listed pages.")


def _sites(typed: tuple[str, ...]) -> list[str]:
    return " ".join(typed).replace(",", " ").split()
