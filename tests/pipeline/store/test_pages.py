from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sqlalchemy import text

import sitecensus
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.inputs.saved_pages import Redirect
from sitecensus.pipeline.intake import import_pages
from sitecensus.pipeline.predictor import stored_pages
from sitecensus.pipeline.stages.counting import count_stale, terms_stage
from sitecensus.pipeline.store.inlinks import inlink_counts
from sitecensus.pipeline.store.sites import site_ids


def page(url, *links, words="roses"):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return RawPage(
        url, f"<title>About {url}</title><p>{f'We grow {words} here. ' * 10}</p>{anchors}"
    )


@pytest.fixture
def linked(engine):
    import_pages(
        engine,
        [
            page("http://a.com/", "http://a.com/x"),
            page("http://a.com/x"),
            page("http://shop.a.com/", "http://a.com/x"),
            Redirect("http://a.com/old", "http://a.com/x"),
            page("http://b.com/", "https://www.a.com/x/", "http://a.com/old"),
            Redirect("http://a.com/older", "http://a.com/old"),
            page("http://b.com/2", "http://a.com/older", "http://a.com/"),
        ],
    )
    return engine


def inlinks(engine, site):
    with engine.connect() as connection:
        ids = site_ids(connection, [site])
        return inlink_counts(connection, ids.values()).get(ids[site])


def pages_by_site():
    return sitecensus.list_sites().set_index("site").pages.to_dict()


def test_inlinks_are_external_pages_counted_once_through_redirects(linked):
    assert inlinks(linked, "a.com") == {"http://a.com/x": 2, "http://a.com/": 1}
    assert inlinks(linked, "b.com") is None


def test_imported_weights_take_the_place_of_counts(linked):
    weights = pd.DataFrame({"url": ["a.com/", "a.com/old", "c.com/"], "views": [700, 5, 1]})
    assert sitecensus.import_weights(weights) == (3, 2)
    assert inlinks(linked, "a.com") == {"http://a.com/": 700, "http://a.com/x": 5}


def test_every_change_to_links_reaches_the_next_prediction(linked):
    def read():
        [[(_, site)]] = stored_pages(linked, "main_text", ["a.com"])
        return site.inlinks[site.urls.index("http://a.com/x")]

    assert read() == 2
    import_pages(linked, [page("http://c.com/", "http://a.com/older", "http://a.com/oldest")])
    assert read() == 3
    import_pages(linked, [page("http://d.com/", "http://a.com/oldest")])
    assert read() == 3
    import_pages(linked, [Redirect("http://a.com/oldest", "http://a.com/older")])
    assert read() == 4
    import_pages(linked, [page("http://c.com/", words="tulips")])
    assert read() == 3
    sitecensus.forget("b.com")
    assert read() == 1
    sitecensus.import_weights(pd.DataFrame({"url": ["a.com/old"], "views": [70]}))
    assert read() == 70


def test_naming_a_subdomain_later_gives_it_its_pages(linked):
    sitecensus.import_labels(pd.DataFrame({"site": ["shop.a.com"], "gender:female": [0.4]}))
    assert pages_by_site() == {"a.com": 2, "shop.a.com": 1, "b.com": 2}


def test_only_changed_sites_are_counted_again(linked):
    count_stale(linked, "main_text")
    with linked.connect() as connection:
        import_pages(linked, [page("http://a.com/x"), page("http://b.com/2", words="tulips")])
        changed = site_ids(connection, ["b.com"])["b.com"]
        assert terms_stage("main_text").stale_shards(connection) == [[changed]]


def test_clearing_by_age_keeps_what_is_young(linked):
    assert sitecensus.predict("a.com", offline=True).pages[0] == 3
    with linked.begin() as connection:
        connection.execute(
            text("update pages set fetched_at = '2001-01-01' where url like '%a.com%'")
        )
    assert sitecensus.clear(pages_days=30).pages == 3
    assert pages_by_site() == {"a.com": 0, "b.com": 2}
    assert sitecensus.predict("a.com", offline=True).status[0] == "not_crawled"


def test_cleared_results_are_made_again(linked):
    before = sitecensus.predict("a.com", offline=True)
    assert sitecensus.clear(results_days=0) == (0, 4)
    assert sitecensus.predict("a.com", offline=True).equals(before)


def test_a_forgotten_site_leaves_no_row(linked):
    sitecensus.predict("a.com", offline=True)
    with pytest.raises(sitecensus.InputError, match="nothing was deleted"):
        sitecensus.forget("a.com", "typo.com")
    assert sitecensus.forget("https://www.a.com/") == ["a.com"]
    assert pages_by_site() == {"b.com": 2}
    with linked.connect() as connection:
        for table in ("stage_outputs", "links", "redirects"):
            assert connection.scalar(text(f"select count(*) from {table}")) == 0, table


def test_many_threads_can_ask_about_a_site_that_is_not_yet_counted(linked):
    with ThreadPoolExecutor(30) as pool:
        found = pool.map(lambda _: next(stored_pages(linked, "main_text", ["a.com"])), range(30))
    assert [len(terms) for [(_, terms)] in found] == [3] * 30


def test_weights_reach_a_site_that_is_counted_already(linked):
    def weights():
        [[(_, terms)]] = stored_pages(linked, "main_text", ["a.com"])
        return dict(zip(terms.urls, terms.inlinks, strict=True))["http://a.com/x"]

    assert weights() == 2
    sitecensus.import_weights(pd.DataFrame({"url": ["a.com/old"], "views": [9]}))
    assert weights() == 9
