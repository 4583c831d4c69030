"""Opening the store: one migrated engine for each database and process."""

import atexit
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import psycopg
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Table,
    any_,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.exc import ArgumentError, DBAPIError

from sitecensus import migrations
from sitecensus.pipeline.errors import StoreError
from sitecensus.pipeline.settings import Settings

if TYPE_CHECKING:
    from sitecensus.pipeline.store.embedded import EmbeddedServer

CONNECT_TIMEOUT_SECONDS = 10
_EMBEDDED_OPTIONS = ("embedded", "binaries")


def open_store() -> Engine:
    """The store that the settings name: SITECENSUS_DATABASE_URL, or else the embedded server."""
    settings = Settings()
    if settings.database_url:
        return open_engine(settings.database_url.get_secret_value())
    if sys.platform == "win32":
        raise StoreError("on Windows, use WSL or name a server in SITECENSUS_DATABASE_URL")
    return open_engine(
        embedded_url(settings.folder("postgres"), binaries=settings.postgres_binaries)
    )


def embedded_url(folder: Path, database: str = "postgres", binaries: Path | None = None) -> str:
    """A URL for `open_engine` that starts the server in `folder` whenever it is down."""
    query = {"embedded": str(folder)} | ({"binaries": str(binaries)} if binaries else {})
    return URL.create("postgresql", database=database, query=query).render_as_string()


def url_of(engine: Engine) -> str:
    """What another process passes to `open_engine`. It may hold a password."""
    return engine.url.render_as_string(hide_password=False)


def client_url(engine: Engine) -> str:
    """The database's address as psql and BI tools take it, with any password hidden."""
    url = engine.url.set(drivername="postgresql").difference_update_query(["password"])
    if server := _embedded_server(url):
        socket = server.socket_folder()
        return f"postgresql://postgres@/{url.database}?host={quote(str(socket))}"
    return url.render_as_string()


@cache
def open_engine(url: str) -> Engine:
    """An engine on an up-to-date schema. Raises StoreError if the database is out of reach."""
    engine = create_engine(
        _parse(url),
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"connect_timeout": CONNECT_TIMEOUT_SECONDS, "client_encoding": "utf8"},
    )
    if server := _embedded_server(engine.url):
        _start_on_demand(engine, server)
    event.listen(engine, "before_cursor_execute", _ask_for_binary)
    atexit.register(engine.dispose)
    try:
        with engine.connect() as connection:
            _require_utf8(connection)
            is_current = _schema_revision(connection) == migrations.HEAD
        if not is_current:
            from sitecensus.migrations.upgrade import upgrade

            upgrade(engine)
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise StoreError(f"cannot use the database at {client_url(engine)}: {cause}") from error
    return engine


def connect_to_read(engine: Engine) -> Connection:
    """Without a transaction, which costs two round trips and by default gives reads no snapshot."""
    return engine.connect().execution_options(isolation_level="AUTOCOMMIT")


def take_lock(connection: Connection, name: str, is_exclusive: bool = True) -> None:
    """Wait for a lock that all processes share, and hold it until the transaction ends."""
    lock = func.pg_advisory_xact_lock if is_exclusive else func.pg_advisory_xact_lock_shared
    connection.execute(select(lock(func.hashtext(name))))


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`column IN values` as one array parameter; a statement takes only 65,535 of them."""
    return column == any_(literal(list(values), ARRAY(column.type)))


def copy_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Append rows with COPY, in the connection's transaction."""
    name = connection.dialect.identifier_preparer.quote
    statement = f"copy {name(table.name)} ({', '.join(map(name, columns))}) from stdin binary"
    types = [table.c[column].type.compile(connection.dialect).lower() for column in columns]
    with connection.connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def _ask_for_binary(connection: Connection, cursor: Any, *arguments: Any) -> None:
    """Under the execution option `binary`, bytes travel as they are and not in hexadecimal."""
    if arguments[2].execution_options.get("binary"):
        cursor.format = psycopg.pq.Format.BINARY


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise StoreError("SITECENSUS_DATABASE_URL must look like postgresql://user@host/database")
    return parsed.set(drivername="postgresql+psycopg")


def _embedded_server(url: URL) -> "EmbeddedServer | None":
    paths = [Path(str(url.query[name])) for name in _EMBEDDED_OPTIONS if name in url.query]
    if not paths:
        return None
    from sitecensus.pipeline.store.embedded import EmbeddedServer  # Windows cannot import it

    return EmbeddedServer(*paths)


def _start_on_demand(engine: Engine, server: "EmbeddedServer") -> None:
    atexit.register(server.stop_if_unused)

    @event.listens_for(engine, "do_connect")
    def _connect(*arguments: Any) -> psycopg.Connection[Any]:
        given = arguments[-1]
        return server.connect(**{name: given[name] for name in given.keys() - _EMBEDDED_OPTIONS})


def _require_utf8(connection: Connection) -> None:
    if (encoding := connection.scalar(text("show server_encoding"))) != "UTF8":
        raise StoreError(
            f"the database at {client_url(connection.engine)} is in {encoding}, and pages need "
            "UTF-8; make one with `createdb --encoding UTF8 --template template0`"
        )


def _schema_revision(connection: Connection) -> str | None:
    """Read without Alembic, which is slow to import."""
    if connection.scalar(text(f"select to_regclass('{migrations.VERSION_TABLE}')")) is None:
        return None
    return connection.scalar(text(f"select version_num from {migrations.VERSION_TABLE}"))  # type: ignore[no-any-return]
