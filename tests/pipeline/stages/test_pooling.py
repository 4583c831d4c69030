from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sitecensus
from sitecensus.pipeline.features.profiles import SiteProfile, empty_profile
from sitecensus.pipeline.features.word_table import read_profiles, read_sites
from sitecensus.pipeline.models.starter import load_starter
from sitecensus.pipeline.predictor import estimate_entries
from sitecensus.pipeline.stages.counting import count_stale
from sitecensus.pipeline.stages.pooling import pool_shard, stored_profiles, unpooled_shards
from sitecensus.pipeline.store.sites import site_ids
from tests.planted import site_of_texts
from tests.webs import store_pages

KNITTING = "<p>Knitting patterns, yarn and crochet stitches for a baby blanket and a cardigan.</p>"
ENGINES = "<p>Rebuilding a motorcycle engine: pistons, carburettor, exhaust and gearbox.</p>"
FISHING = "<p>Angeln am Fluss: Hecht und Forelle fängt man früh am Morgen mit der Rute.</p>"
ENTRIES = ["mixed.test", "mixed.test/engines", "unknown.test", "www.mixed.test", "fluss.test"]


@pytest.fixture
def stored(engine):
    store_pages(
        {"mixed.test": {"/yarn": KNITTING, "/engines": ENGINES}, "fluss.test": {"/": FISHING}}
    )
    return engine


def female_share(engine):
    """Of the mixed site, having checked all the answers from profiles against those from pages."""
    pooled = list(estimate_entries(engine, load_starter(), ENTRIES))
    from_pages = estimate_entries(engine, load_starter(), ENTRIES, explain=True)
    assert pooled == [replace(one, evidence={}) for one in from_pages]
    assert [bool(one.shares) for one in pooled] == [True, True, False, True, True]
    return pooled[0].shares["gender:female"]


def test_a_profile_follows_its_pages_and_the_links_and_weights_on_them(stored):
    at_first = female_share(stored)
    link = f'{ENGINES}<a href="http://mixed.test/engines">More</a>'
    store_pages({f"fan{at}.test": {"/": link} for at in range(8)})
    linked = female_share(stored)
    sitecensus.import_weights(pd.DataFrame({"url": ["http://mixed.test/yarn"], "views": [900]}))
    weighted = female_share(stored)
    store_pages({"mixed.test": {"/yarn": ENGINES.replace("motorcycle", "truck")}})
    assert female_share(stored) < linked < at_first < weighted


def test_a_profile_of_counts_that_pages_have_overtaken_is_made_again(stored):
    count_stale(stored, "main_text")
    store_pages({"fluss.test": {"/new": ENGINES}})
    with stored.connect() as connection:
        ids = site_ids(connection, ["mixed.test", "fluss.test"])
        pool_shard(list(ids.values()), "main_text")
        assert unpooled_shards(connection, "main_text") == [[ids["fluss.test"]]]


def test_an_outdated_profile_stays_for_a_reader_that_found_it_fresh(stored):
    female_share(stored)
    store_pages({"fan.test": {"/": f'{ENGINES}<a href="http://mixed.test/yarn">More</a>'}})
    count_stale(stored, "main_text")
    with stored.connect() as connection:
        ids = list(site_ids(connection, ["mixed.test"]).values())
        assert unpooled_shards(connection, "main_text", ids) == [ids]
        assert len(stored_profiles(connection, ids, "main_text")[ids[0]]) == 2


def test_a_stored_reading_is_the_one_that_the_pages_give():
    sites = [site_of_texts("größe.test", KNITTING, ENGINES), empty_profile("b.test")]
    sites.append(site_of_texts("c.test", FISHING))
    kept = [SiteProfile.from_bytes(profile.to_bytes()) for profile in read_profiles(sites)]
    assert [(one.site, len(one)) for one in kept] == [(one.site, len(one)) for one in sites]
    found, expected = read_sites(kept), read_sites(sites)
    assert found.foreign.tolist() == [False, False, True]
    assert (found.words != expected.words).nnz == 0
    for name in ("terms", "known_share", "vectors"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
