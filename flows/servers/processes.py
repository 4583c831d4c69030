"""Prefect, MLflow and the worker as child processes, with their output in log files."""

import fcntl
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from sitecensus.flows.servers import databases
from sitecensus.flows.servers.addresses import LOOPBACK
from sitecensus.pipeline.errors import ServerError
from sitecensus.pipeline.supervisor import GRACE_SECONDS, PYTHON, child_process

START_TIMEOUT_SECONDS = 300
_PREFECT_DATABASE = (
    "PREFECT_SERVER_DATABASE_CONNECTION_URL",
    "PREFECT_API_DATABASE_CONNECTION_URL",
    "PREFECT_SERVER_DATABASE_DRIVER",
)


@dataclass(frozen=True)
class Child:
    process: subprocess.Popen[bytes]
    log: Path

    def check_running(self) -> None:
        if self.process.poll() is not None:
            last_line = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise ServerError(f"{self.log.stem} stopped (see {self.log}): {last_line}")

    def wait_until_healthy(self, port: int, path: str) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not _answers(port, path):
            self.check_running()
            if time.monotonic() > deadline:
                raise ServerError(f"{self.log.stem} did not start in time (see {self.log})")
            time.sleep(0.05)


def prefect(
    folder: Path, log: Path, port: int, login: str, *, is_brief: bool = False
) -> AbstractContextManager[Child]:
    """A server on the database in `folder`. A brief one has neither pages nor schedules."""
    settings = {
        "PREFECT_HOME": str(folder),
        "PREFECT_API_URL": prefect_api_url(port),
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_API_AUTH_STRING": login,
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        # Or it imports every installed plug-in, Dask among them, to see if it has new blocks.
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
        "PREFECT_UI_STATIC_DIRECTORY": str(folder / "ui"),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PREFECT_SERVER_UI_API_URL": "/api",
    }
    if not os.environ.keys() & _PREFECT_DATABASE:
        settings[_PREFECT_DATABASE[0]] = databases.prefect_uri(folder)
    if is_brief:
        settings |= {"PREFECT__SERVER_EPHEMERAL": "1", "PREFECT_UI_ENABLED": "0"}
    return _run(_uvicorn("prefect", port), settings, log)


def mlflow(folder: Path, log: Path, port: int, token: str) -> AbstractContextManager[Child]:
    settings = {
        "MLFLOW_BACKEND_STORE_URI": databases.mlflow_uri(folder),
        "MLFLOW_DEFAULT_ARTIFACT_ROOT": databases.artifact_root(folder),
        "MLFLOW_TRACKING_TOKEN": token,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    return _run(_uvicorn("mlflow", port), settings, log)


def worker(home: Path, log: Path, api_url: str, login: str | None) -> AbstractContextManager[Child]:
    settings = {
        "PREFECT_API_URL": api_url,
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO",
        "SITECENSUS_HOME": str(home),
    }
    if login:
        settings["PREFECT_API_AUTH_STRING"] = login
    return _run(["sitecensus", "worker"], settings, log)


def wait_for_writers(log: Path) -> None:
    """The children of a killed `up` take a moment to end, and hold their ports until then."""
    deadline = time.monotonic() + 2 * GRACE_SECONDS
    with log.open("a") as file:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.1)


def prefect_api_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/api"


@contextmanager
def _run(arguments: list[str], settings: dict[str, str], log: Path) -> Iterator[Child]:
    # The last one is kept, since after a failure it is the one that says why.
    with suppress(FileNotFoundError):
        log.replace(log.with_suffix(".previous.log"))
    with log.open("a+") as output:
        # The child inherits this lock with its output, and keeps it to its end.
        fcntl.flock(output, fcntl.LOCK_SH)
        command, environment = [*PYTHON, *arguments], os.environ | settings
        with child_process(command, env=environment, stdout=output, stderr=output) as process:
            yield Child(process, log)


def _uvicorn(app: str, port: int) -> list[str]:
    options = f"--host {LOOPBACK} --port {port} --log-level warning"
    return ["uvicorn", "--factory", f"sitecensus.flows.servers.apps:{app}", *options.split()]


def _answers(port: int, path: str) -> bool:
    connection = HTTPConnection(LOOPBACK, port, timeout=10)
    with suppress(OSError), closing(connection):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False
