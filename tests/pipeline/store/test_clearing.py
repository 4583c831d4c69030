import pytest

import sitecensus
from sitecensus.pipeline.errors import InputError


def test_an_age_that_reaches_no_date_is_refused(engine):
    for days in (float("inf"), float("nan"), 1e9):
        with pytest.raises(InputError, match="at most"):
            sitecensus.clear(pages_days=days)
    assert sitecensus.clear(pages_days=1e6, results_days=1e6) == (0, 0)
