import os
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import settings

from pipeline.store.database import connect, embedded_url, open_engine
from pipeline.store.embedded import EmbeddedServer

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """Real evaluation data, for the tests that skip without it."""
    if not (folder := os.environ.get("SITECENSUS_TEST_DATA")):
        pytest.skip("SITECENSUS_TEST_DATA names no data folder")
    return Path(folder)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The folder of one embedded server for all tests. Its `postgres` database stays empty."""
    folder = tmp_path_factory.mktemp("postgres")
    server = EmbeddedServer(folder)
    with server.connect(dbname="postgres", autocommit=True) as keeper:
        keeper.execute("alter system set fsync = off")
        keeper.execute("select pg_reload_conf()")
        yield folder
    server.stop_if_unused()


@pytest.fixture
def home(postgres, tmp_path, monkeypatch):
    """An empty home and database, named in the environment that child processes inherit."""
    with fresh_home(postgres, tmp_path / "home", monkeypatch) as folder:
        yield folder


@pytest.fixture
def engine(home):
    return connect()


@contextmanager
def fresh_home(postgres, folder, monkeypatch):
    name = f"test_{uuid4().hex}"
    with EmbeddedServer(postgres).connect(dbname="postgres", autocommit=True) as admin:
        admin.execute(f"create database {name}")
    url = embedded_url(postgres, name)
    monkeypatch.setenv("SITECENSUS_HOME", str(folder))
    monkeypatch.setenv("SITECENSUS_DATABASE_URL", url)
    yield folder
    open_engine(url).dispose()
