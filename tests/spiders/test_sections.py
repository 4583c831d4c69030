"""An answer depends neither on what else was asked, nor on the order."""

import pandas as pd
import pytest
from sqlalchemy import select

import sitecensus
from sitecensus.pipeline.models.best.estimator import AudienceRegressor
from sitecensus.pipeline.stages.counting import count_stale
from sitecensus.pipeline.stages.dataset import assemble
from sitecensus.pipeline.stages.scoring import score_shard
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.sites import site_shards
from sitecensus.pipeline.store.tables import scores
from sitecensus.spiders.launch import crawl_sites
from tests.conftest import fresh_home
from tests.spiders.web import Reply, article, options, page, redirect, site_row, stored_pages
from tests.webs import label_table, store_web

CRAWL = {"delay": 0, "allow_private": True, "max_pages": 4}
CARS = {f"/{name}": f"{name} engines and truck repair" for name in ("diesel", "turbo", "racing")}
BEAUTY = {f"/beauty/{name}": f"{name} makeup and skin care" for name in ("lips", "hair", "nails")}
SITE = {path: article(topic) for path, topic in (CARS | BEAUTY).items()} | {
    "/": article("cars", "/beauty/", *CARS),
    "/beauty/": article("beauty", *BEAUTY, "/diesel"),
}


def test_a_site_and_its_section_answer_alike_in_any_order(web, postgres, tmp_path):
    web.sites["paper"], site = SITE, web.name("paper")
    section, answers = f"{site}/beauty/", []
    for number, order in enumerate([(site, section), (section, site)]):
        with (
            pytest.MonkeyPatch.context() as patch,
            fresh_home(postgres, tmp_path / str(number), patch),
        ):
            asked = {entry: sitecensus.predict(entry, **CRAWL) for entry in order}
            answers.append(pd.concat([asked[site], asked[section]], ignore_index=True))
            answers.append(sitecensus.predict([site, section], offline=True))
            assert stored_pages(open_store(), site).keys() == {
                "/",
                "/beauty/",
                "/beauty/lips",
                "/turbo",
            }
            assert stored_pages(open_store(), section).keys() == {"/beauty/", *BEAUTY}
    assert answers[0].status.tolist() == ["ok", "ok"]
    for other in answers[1:]:
        pd.testing.assert_frame_equal(other, answers[0])


def test_a_section_that_is_stored_in_part_is_not_taken_as_read(engine, web):
    web.sites["paper"], site = SITE, web.name("paper")
    sitecensus.crawl(site, **CRAWL)
    found = sitecensus.predict([f"{site}/beauty/", f"{site}/turbo"], offline=True)
    assert found.status.tolist() == ["unfinished", "ok"]
    # A crawl of the page itself that fails takes nothing away.
    web.sites["paper"] = {"*": Reply(status=500)}
    assert sitecensus.predict(f"{site}/turbo", **CRAWL).status[0] == "ok"


def test_where_a_sections_pages_are_found(engine, web):
    web.sites["paper"] = {
        "/": page("front", "/news/a", "/other"),
        "/sitemap.xml": "<urlset><loc>/news/b</loc><loc>/newsletter</loc></urlset>",
        "/news/": Reply(status=403),
        "/old/": redirect("/news/a"),
        "/dead/": redirect("/", 302),
        "*": lambda hit: page(hit.path),
    }
    expected = {"/news/": {"/news/a", "/news/b"}, "/old/": {"/news/a"}, "/dead/": set()}
    entries = [web.name("paper") + path for path in expected]
    crawl_sites(engine, entries, options())
    assert [stored_pages(engine, entry).keys() for entry in entries] == list(expected.values())
    assert site_row(engine, entries[-1]).status == "not_found"
    assert web.paths("paper").count("/sitemap.xml") == 1
    assert crawl_sites(engine, entries, options()).fetched == 0


def test_training_and_scoring_read_whole_sites_that_allow_it(engine, web):
    stored = store_web(sites=12, pages=3)
    signal = {"/robots.txt": "User-agent: *\nContent-Signal: ai-train=no"}
    web.sites = {"paper": SITE, "part": SITE, "closed": SITE | signal}
    paper, part, closed = map(web.name, web.sites)
    sitecensus.import_labels(label_table(stored.labels)[:3].assign(site=[paper, part, closed]))
    sitecensus.crawl([paper, f"{paper}/beauty/", f"{part}/beauty/", closed], **CRAWL)
    estimator = AudienceRegressor()
    count_stale(engine, estimator.pruner)
    with engine.connect() as connection:
        dataset = assemble(connection, "default", estimator)
        score_shard(site_shards(connection, 100)[0])
        scored = dict(connection.execute(select(scores.c.site, scores.c.pages)).all())
    assert set(dataset.labels.sites) == {paper, *stored.labels.sites}
    assert (dataset.pages, dataset.sites_opted_out) == (12 * 3 + 4, 1)
    assert scored == dict.fromkeys(stored.labels.sites, 3) | {paper: 4, part: 0, closed: 4}


def test_pages_that_each_name_new_folders_do_not_take_the_whole_budget(engine, web):
    def member(hit):
        number = int(hit.path.split("/")[1])
        return page(f"member {number}", f"/{2 * number}/profile", f"/{2 * number + 1}/profile")

    news = {f"/news/{number}": page(f"story {number}") for number in range(200)}
    web.sites["site"] = news | {"/": page("home", *news, "/1/profile"), "*": member}
    crawl_sites(engine, [web.name("site")], options())
    assert len(news.keys() & stored_pages(engine, web.name("site"))) > 10
