import sitecensus
from sitecensus.pipeline.models.best.estimator import AudienceRegressor
from sitecensus.pipeline.stages.pooling import pool_stale
from tests.webs import store_pages, store_web


def test_stored_profiles_train_the_same_model_and_stale_ones_are_not_used(engine):
    def fitted():
        X, y, visitors, _ = sitecensus.training_data()
        model = AudienceRegressor().fit(X, y, visitors).model_
        return all(profile.reading for profile in X), model.to_bytes()

    site, pages = next(iter(store_web(sites=12, pages=4).pages.items()))
    pool_stale(engine, "main_text")
    store_pages({site: {"/new": pages["/"].replace("<p>", "<p>Fresh words arrive. ", 1)}})
    is_stored, model = fitted()
    assert not is_stored
    pool_stale(engine, "main_text")
    assert fitted() == (True, model)
