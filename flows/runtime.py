"""Running a flow from a command: on the Prefect server of the user or of `up`, or a brief one."""

import atexit
import secrets
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from filelock import FileLock

from sitecensus.flows.servers import addresses, processes
from sitecensus.flows.servers.proxies import bypass_proxy_on_loopback
from sitecensus.pipeline.errors import ServerError
from sitecensus.pipeline.settings import Settings

if TYPE_CHECKING:
    from prefect import Flow

P = ParamSpec("P")
R = TypeVar("R")
_UrlAndLogin = tuple[str, str | None]


def warm_up() -> None:
    """Start the Prefect server now, so that it boots while the caller imports its flow."""
    _api()


def run_flow(flow: "Flow[P, R]", *arguments: P.args, **keywords: P.kwargs) -> R:
    """Run `flow` to its end."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from sitecensus.flows import tracking

    starting = _api()
    # Opened while the server boots.
    tracking.mlflow_client()
    with using_prefect(*starting.result()):
        try:
            return flow(*arguments, **keywords)
        finally:
            # Task runs and logs are sent in the background, and a brief server is about to stop.
            EventsWorker.drain_all()
            APILogWorker.drain_all()


@contextmanager
def using_prefect(api_url: str, login: str | None) -> Iterator[None]:
    """Point Prefect's clients at this server. Raises ServerError unless it lets us in."""
    import httpx
    from prefect import get_client
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    bypass_proxy_on_loopback()
    settings: dict[Any, str] = {PREFECT_API_URL: api_url}
    if login:
        settings[PREFECT_API_AUTH_STRING] = login
    with temporary_settings(settings):
        try:
            with get_client(sync_client=True) as client:
                # Its health check needs no login.
                if unhealthy := client.api_healthcheck():
                    raise unhealthy
                client.read_flows(limit=1)
        except (httpx.HTTPError, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            if "401 Unauthorized" in cause:
                cause = "it does not accept the login; set PREFECT_API_AUTH_STRING"
            message = f"cannot reach Prefect at {api_url}: {cause}"
            raise ServerError(addresses.without_password(message)) from error
        yield


def _api() -> "Future[_UrlAndLogin]":
    settings = Settings()
    if api := addresses.prefect_api(settings.home):
        known: Future[_UrlAndLogin] = Future()
        known.set_result(api)
        return known
    return _brief_server(settings.folder("prefect"), settings.folder("logs") / "brief-prefect.log")


@cache
def _brief_server(folder: Path, log: Path) -> "Future[_UrlAndLogin]":
    """A server without UI or schedules that lives as long as this process."""
    stack = ExitStack()
    atexit.register(stack.close)

    def start() -> _UrlAndLogin:
        # The port is open to every user of the machine.
        login = f"{addresses.USER}:{secrets.token_urlsafe()}"
        # Two servers must not create the tables at once.
        with FileLock(folder / "lock"):
            port = addresses.claim_port()
            server = stack.enter_context(processes.prefect(folder, log, port, login, is_brief=True))
            server.wait_until_healthy(port, "/api/health")
        return processes.prefect_api_url(port), login

    return ThreadPoolExecutor(1).submit(start)
