"""A database of the first schema, where a crawl that was cut short was ok."""

from alembic import command
from sqlalchemy import text

import sitecensus
from sitecensus.migrations.upgrade import alembic_config, upgrade
from sitecensus.pipeline.store.pages import compress
from tests.spiders.web import article, site_row

CUT = "cut short, rate_limited: HTTP 429"
# The detail, the days since its page was fetched, and the status that it should get.
SITES = {
    "whole.test": (None, 0, "ok"),
    "first.test": (CUT, 0, "partial"),
    "refreshed.test": (CUT, 31, "ok"),
}
INSERT = """
    with site as (
        insert into sites (name, status, detail, paths, wanted, crawled_at, page_budget, revision)
        values (:name, 'ok', :detail, '{/}', true, now(), 100, 1) returning id
    )
    insert into pages (site_id, key, url, host, body, digest, fetched_at)
    select id, id, :url, :name, :body, id, now() - :days * interval '1 day' from site
"""


def test_only_first_crawls_become_partial_and_every_site_keeps_its_full_budget(engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("drop schema public cascade; create schema public")
        command.upgrade(alembic_config(connection), "0001")
        for name, (detail, days, _) in SITES.items():
            page = {"url": f"https://{name}/", "body": compress(article("football and tennis"))}
            connection.execute(text(INSERT), page | {"name": name, "detail": detail, "days": days})
    upgrade(engine)
    found = sitecensus.predict(list(SITES), offline=True)
    assert found.status.tolist() == [status for *_, status in SITES.values()]
    assert found["gender:female"].notna().all()
    assert not any(site_row(engine, name).for_estimate for name in SITES)
