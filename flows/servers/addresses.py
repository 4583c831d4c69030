"""Where a home's servers listen, the secret that opens them, and how commands find `up`."""

import fcntl
import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field

from sitecensus.pipeline.errors import ServerError

LOOPBACK = "127.0.0.1"
USER = "sitecensus"
SECRET_FILE = "secret"


class Addresses(BaseModel):
    prefect_api_url: str
    mlflow_url: str
    prefect_login: str | None = Field(None, repr=False)
    """The value for PREFECT_API_AUTH_STRING, if `up` started Prefect."""
    mlflow_token: str | None = Field(None, repr=False)
    """The value for MLFLOW_TRACKING_TOKEN, if `up` started MLflow."""


def home_secret(home: Path) -> str:
    """Made on first use, and readable by its owner alone."""
    from sitecensus.pipeline.outputs import atomic_file

    file = home / SECRET_FILE
    if not (file.exists() and file.read_text().strip()):
        with atomic_file(file, private=True) as draft:
            draft.write_text(secrets.token_hex(24) + "\n")
    return file.read_text().strip()


def claim_port(port: int = 0) -> int:
    """`port` if it is free on loopback, or any free port for 0."""
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        advice = "SITECENSUS_PREFECT_PORT and SITECENSUS_MLFLOW_PORT choose others"
        raise ServerError(f"cannot listen on port {port}: {cause}; {advice}") from None


@contextmanager
def announced(home: Path, addresses: Addresses) -> Iterator[None]:
    """Tell the home's other commands to use these servers, for as long as this process lives."""
    with _announcement(home).open("w") as record:
        record.write(addresses.model_dump_json())
        record.flush()
        fcntl.flock(record, fcntl.LOCK_EX)
        try:
            yield
        finally:
            _announcement(home).unlink(missing_ok=True)


def running_servers(home: Path) -> Addresses | None:
    with suppress(FileNotFoundError), _announcement(home).open() as record:
        try:
            # Shared, so that two commands that look at once do not take each other for `up`.
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Addresses.model_validate_json(record.read())
    return None


def was_killed(home: Path) -> bool:
    """Whether the last `up` ended without stopping in order."""
    return _announcement(home).exists() and not running_servers(home)


def prefect_api(home: Path) -> tuple[str, str | None] | None:
    """The server that PREFECT_API_URL names or else that of `up`, with its login if we know it."""
    named, running = os.environ.get("PREFECT_API_URL"), running_servers(home)
    if running and (not named or _is_same(named, running.prefect_api_url)):
        return running.prefect_api_url, running.prefect_login
    return (named, None) if named else None


def mlflow_server(home: Path) -> str | None:
    """A server of the user's. None stands for the home's database, which `up` also serves."""
    named, running = os.environ.get("MLFLOW_TRACKING_URI"), running_servers(home)
    if running and (not named or _is_same(named, running.mlflow_url)):
        return None if running.mlflow_token else running.mlflow_url
    return named or None


def _is_same(*urls: str) -> bool:
    return len({url.rstrip("/").replace("//localhost:", f"//{LOOPBACK}:") for url in urls}) == 1


def without_password(url: str) -> str:
    return re.sub(r"(://[^:/@]*:)[^/]*@", r"\1***@", url)


def _announcement(home: Path) -> Path:
    return home / "up" / "servers.json"
