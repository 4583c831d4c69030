from types import SimpleNamespace

import pytest

import sitecensus
from tests.conftest import fresh_home
from tests.webs import store_web


@pytest.fixture(scope="module")
def trained(postgres, prefect_url, tmp_path_factory):
    """A home with a generated web, and a champion of the paper's method."""
    with (
        pytest.MonkeyPatch.context() as patch,
        fresh_home(postgres, tmp_path_factory.mktemp("home"), patch),
    ):
        patch.setenv("PREFECT_API_URL", prefect_url)
        yield SimpleNamespace(web=store_web(), first=sitecensus.train(method="paper"))
