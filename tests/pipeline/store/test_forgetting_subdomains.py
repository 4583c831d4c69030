import sitecensus
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.intake import inspect_page
from sitecensus.pipeline.store.leases import enqueue
from sitecensus.pipeline.store.pages import PageRow, write_pages
from tests.pipeline.stages.test_pooling import ENGINES, KNITTING
from tests.webs import store_pages


def test_forgetting_a_subdomain_leaves_the_links_to_its_parents_pages(engine):
    link = f'{ENGINES}<a href="http://cars.example.com/">More</a>'
    fans = {f"fan{number}.test": {"/": link} for number in range(3)}
    store_pages({"example.com": {"/": KNITTING}, "cars.example.com": {"/": ENGINES}} | fans)
    answer = sitecensus.predict("example.com", offline=True)

    [subdomain] = enqueue(engine, ["cars.example.com"]).values()
    page = inspect_page(RawPage("http://cars.example.com/", ENGINES)).content
    with engine.begin() as connection:
        write_pages(connection, [PageRow(subdomain, "example.com", page)], ())
    assert sitecensus.forget("HTTPS://Cars.Example.com/") == ["cars.example.com"]
    assert sitecensus.status().totals.links == 3
    assert sitecensus.predict("example.com", offline=True).equals(answer)

    sitecensus.forget("www.example.com")
    assert sitecensus.status().totals.links == 0
