import pytest

from pipeline.audience.best import fit_best
from pipeline.audience.calibration import calibrate
from pipeline.audience.coupling import fit_paper
from pipeline.audience.held_out import cross_validate
from tests.audience.planted import planted


@pytest.fixture(scope="package")
def web():
    return planted()


@pytest.fixture(scope="package", params=[fit_best, fit_paper], ids=["best", "paper"])
def fit(request):
    return request.param


@pytest.fixture(scope="package")
def held_out(fit, web):
    return cross_validate(fit, *web)


@pytest.fixture(scope="package")
def model(fit, web, held_out):
    return calibrate(fit(*web), held_out)
