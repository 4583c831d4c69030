import pandas as pd

import sitecensus
from sitecensus.spiders.early_stop import MIN_PAGES
from tests.spiders.test_early_stop import BEAUTY, SIZE, magazine, sizes
from tests.spiders.web import serve
from tests.webs import store_web


def test_training_reads_on_the_labelled_sites_that_were_only_estimated(
    engine, prefect_url, monkeypatch
):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    monkeypatch.setenv("SITECENSUS_DELAY", "0")
    monkeypatch.setenv("SITECENSUS_ALLOW_PRIVATE", "true")
    store_web(sites=12, pages=6)
    with serve() as web:
        web.sites = {label: magazine(beauty=BEAUTY) for label in ("labelled", "other")}
        sitecensus.predict([web.name(label) for label in web.sites])
        figures = {"site": [web.name("labelled")], "gender:female": 0.8, "gender:male": 0.2}
        sitecensus.import_labels(pd.DataFrame(figures))
        assert sitecensus.train().pages == 12 * 6 + SIZE
    assert sizes(engine, web) == {"labelled": SIZE, "other": MIN_PAGES}
