"""Prefect's and MLflow's own applications behind our guard, for `uvicorn --factory`.

`up` and Compose both run these. Neither starts without its secret.
"""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from sitecensus.flows.servers.guard import Guard
from sitecensus.pipeline.settings import Settings


@contextmanager
def _loading() -> Iterator[None]:
    """What is made now lasts as long as the server, so no collection need ever look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_loading()
def prefect() -> Guard:
    """Prefect checks the login itself, and has a page that asks for it."""
    from prefect.server.api.server import create_app

    _required("PREFECT_SERVER_API_AUTH_STRING")
    return Guard(create_app(), _allowed_hosts())


@_loading()
def mlflow() -> Guard:
    """What `mlflow server` would run, which has no login short of a database of users."""
    token, store = _required("MLFLOW_TRACKING_TOKEN"), _required("MLFLOW_BACKEND_STORE_URI")
    # The guard checks the host.
    os.environ["MLFLOW_SERVER_ALLOWED_HOSTS"] = "*"
    from mlflow.server import constants, handlers
    from mlflow.server.fastapi_app import create_fastapi_app

    root = os.environ.get("MLFLOW_DEFAULT_ARTIFACT_ROOT", "mlflow-artifacts:/")
    os.environ.update(
        {constants.BACKEND_STORE_URI_ENV_VAR: store, constants.ARTIFACT_ROOT_ENV_VAR: root}
    )
    if served := os.environ.get("MLFLOW_ARTIFACTS_DESTINATION"):
        os.environ[constants.SERVE_ARTIFACTS_ENV_VAR] = "true"
        os.environ[constants.ARTIFACTS_DESTINATION_ENV_VAR] = served
    handlers.initialize_backend_stores(store, store, root)
    return Guard(create_fastapi_app(), _allowed_hosts(), token)


def _allowed_hosts() -> list[str]:
    return Settings().allowed_hosts.lower().replace(",", " ").split()


def _required(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise SystemExit(f"{name} is not set")
    return value
