import numpy as np
import pandas as pd
import pytest
from sqlalchemy import update

import sitecensus
from sitecensus.cli import main
from sitecensus.pipeline.errors import InputError, NotEnoughDataError
from sitecensus.pipeline.labels import MAX_GROUPS
from sitecensus.pipeline.stages.dataset import assemble
from sitecensus.pipeline.store.labels import choose_source, load_labels, source_to_train
from sitecensus.pipeline.store.sites import site_ids
from sitecensus.pipeline.store.tables import labels as label_rows
from sitecensus.pipeline.store.tables import sites
from sitecensus.pipeline.training_options import TrainingOptions

GENDER = pd.DataFrame(
    {"site": ["b.test", "a.test"], "gender:female": [0.25, 0.5], "visitors": [9, 30]}
)
AGE = pd.DataFrame({"site": ["a.test"], "age:young": [0.125], "age:old": [0.875]})


def stored(engine, source="default"):
    with engine.connect() as connection:
        labels = load_labels(connection, source)
    return pd.DataFrame(labels.shares, labels.sites, labels.groups).assign(visitors=labels.visitors)


def test_importing_twice_changes_nothing(engine):
    sitecensus.import_labels(GENDER)
    first = stored(engine)
    sitecensus.import_labels(GENDER)
    assert stored(engine).equals(first)
    assert first.loc["b.test"].tolist() == [0.25, 0.75, 9]


def test_a_second_file_adds_attributes_unless_it_replaces(engine):
    sitecensus.import_labels(GENDER)
    sitecensus.import_labels(AGE)
    both = stored(engine)
    assert both.loc["a.test", ["gender:female", "age:young", "visitors"]].tolist() == [
        0.5,
        0.125,
        30,
    ]
    assert np.isnan(both.loc["b.test", "age:young"])
    sitecensus.import_labels(AGE, replace=True)
    assert list(stored(engine).index) == ["a.test"]


def test_an_import_says_what_it_replaced(engine, caplog, capsys, tmp_path):
    assert sitecensus.import_labels(GENDER).replaced == 0
    assert sitecensus.import_labels(AGE).replaced == 0
    assert sitecensus.import_labels(GENDER).replaced == 2
    assert not caplog.text
    GENDER.assign(**{"gender:female": [0.25, 0.75]}).to_csv(tmp_path / "new.csv", index=False)
    main(["import", "labels", str(tmp_path / "new.csv")])
    assert "replaced the earlier figures of 2 sites" in capsys.readouterr().out
    assert "replaced different figures of 1 site\n" in caplog.text
    last = sitecensus.import_labels(AGE, replace=True)
    assert (last.sites, last.replaced, last.removed) == (("a.test",), 1, 1)
    assert "removed 1 site\n" in caplog.text


def test_a_panel_says_what_it_replaced(engine):
    sitecensus.import_labels(GENDER, source="panel")
    people = pd.DataFrame({"person": ["p1", "p2"], "gender": ["female", "male"]})
    visits = pd.DataFrame({"person": ["p1", "p2"], "site": "a.test"})
    labels = sitecensus.import_panel(people, visits, min_visitors=2)
    assert (labels.replaced, labels.removed) == (1, 1)


def test_run_says_what_it_replaced(engine, caplog, monkeypatch):
    def stop():
        raise KeyboardInterrupt

    monkeypatch.setattr("sitecensus.api.training.warm_up", stop)
    table = pd.DataFrame({"site": [f"s{n}.test" for n in range(12)], "female": 0.5})
    sitecensus.import_labels(table[:3])
    with pytest.raises(KeyboardInterrupt):
        sitecensus.run(["s0.test"], table.assign(female=0.25))
    assert "replaced different figures of 3 sites" in caplog.text


def test_a_source_holds_no_more_groups_than_can_be_trained(engine):
    groups = {f"town:t{n}": [1 / MAX_GROUPS] for n in range(MAX_GROUPS)}
    sitecensus.import_labels(pd.DataFrame({"site": ["c.test"], **groups}))
    with pytest.raises(InputError, match=f"{MAX_GROUPS + 2} groups, and a model takes"):
        sitecensus.import_labels(GENDER)
    assert list(stored(engine).index) == ["c.test"]


def test_a_source_stored_with_more_groups_opens_but_is_not_trained_on(engine):
    sitecensus.import_labels(AGE)
    with engine.begin() as connection:
        connection.execute(update(label_rows).values(shares={f"a:{n}": 0.002 for n in range(500)}))
        assert len(load_labels(connection, "default").groups) == 500
        with pytest.raises(InputError, match="500 groups, and a model takes"):
            assemble(connection, "default", "best")


def test_other_bands_cannot_join_a_source(engine):
    sitecensus.import_labels(AGE)
    other = pd.DataFrame({"site": ["c.test"], "age:18-34": [0.5], "age:35+": [0.5]})
    with pytest.raises(InputError, match="divides age otherwise"):
        sitecensus.import_labels(other)
    assert list(stored(engine).index) == ["a.test"]


def test_two_names_of_one_site_give_one_row(engine):
    sitecensus.import_labels(GENDER)
    with engine.begin() as connection:
        target = site_ids(connection, ["b.test"])["b.test"]
        connection.execute(update(sites).filter_by(name="a.test").values(alias_of=target))
    assert stored(engine)["gender:female"].to_dict() == {"b.test": 0.5}


def test_a_source_is_never_guessed(engine):
    sitecensus.import_labels(GENDER, source="one")
    with engine.connect() as connection:
        assert choose_source(connection, None) == "one"
    sitecensus.import_labels(GENDER, source="two")
    with engine.connect() as connection, pytest.raises(NotEnoughDataError, match="one, two"):
        choose_source(connection, None)


def test_a_panel_that_yields_nothing_leaves_its_source_alone(engine):
    people = pd.DataFrame({"person": ["p1", "p2"], "gender": ["female", "male"]})
    visits = pd.DataFrame({"person": ["p1", "p2"], "site": "a.test"})
    sitecensus.import_panel(people, visits, min_visitors=2)
    with pytest.raises(NotEnoughDataError, match="no site has 5 visitors"):
        sitecensus.import_panel(people, visits)
    with pytest.raises(NotEnoughDataError, match="spell ids alike"):
        sitecensus.import_panel(people, visits.assign(person=["1", "2"]))
    assert stored(engine, "panel")["gender:female"].to_dict() == {"a.test": 0.5}


def test_a_line_named_after_a_source_trains_on_it(engine):
    for source in ("default", "UK 2024"):
        sitecensus.import_labels(
            pd.DataFrame({"site": ["a.com"], "gender:female": [0.4]}), source=source
        )
    asked = {None: "default", "uk-2024": "UK 2024", "trial": "default"}
    with engine.connect() as connection:
        for name, source in asked.items():
            assert source_to_train(connection, TrainingOptions(name=name), None) == source


def test_two_sources_never_share_a_line_unasked(engine):
    figures = pd.DataFrame({"site": ["a.com"], "gender:female": [0.4]})
    for source in ("UK 2024", "uk-2024"):
        sitecensus.import_labels(figures, source=source)
    with engine.connect() as connection:
        for asked in ({"source": "UK 2024"}, {"name": "uk-2024"}):
            with pytest.raises(InputError, match="would share the line uk-2024"):
                source_to_train(connection, TrainingOptions(**asked), None)
        named = TrainingOptions(source="UK 2024", name="uk")
        assert source_to_train(connection, named, None) == "UK 2024"
