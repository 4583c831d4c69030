import pandas as pd
import pytest

import sitecensus
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.intake import inspect_page
from sitecensus.pipeline.store.leases import enqueue
from sitecensus.pipeline.store.pages import PageRow, write_pages
from tests.pipeline.stages.test_pooling import ENGINES, KNITTING
from tests.webs import store_pages


def test_forgetting_a_section_leaves_its_site_as_it_was(engine):
    link = f'{ENGINES}<a href="http://a.test/engines">More</a>'
    store_pages({"a.test": {"/": KNITTING, "/engines": ENGINES}, "fan.test": {"/": link}})
    sitecensus.import_labels(pd.DataFrame({"site": ["a.test"], "gender:female": [0.6]}))
    totals, answer = sitecensus.status().totals, sitecensus.predict("a.test", offline=True)
    for path in ("engines", "#/engines", "x" * 3000):
        with pytest.raises(InputError, match="nothing was deleted"):
            sitecensus.forget(f"a.test/{path}")

    [section] = enqueue(engine, ["a.test/engines"]).values()
    page = inspect_page(RawPage("http://a.test/engines", ENGINES)).content
    with engine.begin() as connection:
        write_pages(connection, [PageRow(section, None, page)], ())
    assert sitecensus.forget("https://www.a.test/engines") == ["a.test/engines"]
    now = sitecensus.status().totals
    assert (now.pages, now.links, now.labelled_sites) == (totals.pages, 1, {"default": 1})
    assert sitecensus.predict("a.test", offline=True).equals(answer)
