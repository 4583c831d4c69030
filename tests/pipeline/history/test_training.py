import csv
import io

import pytest

from sitecensus import history
from sitecensus.cli import main
from sitecensus.flows import tracking
from sitecensus.pipeline.errors import InputError, ModelError
from tests.pipeline.history.samples import (
    TASTES,
    chromium_history,
    visits_to,
    well_known_visits_to,
    write_panel,
)


def test_donating_asks_shows_and_drops(tmp_path, monkeypatch, capsys):
    private = [("https://myclinic.test/", "", 1), ("http://192.168.1.1/", "", 1)]
    private.append(("https://x.test/", "Cancer symptoms", 1))
    path = chromium_history(tmp_path / "History", well_known_visits_to("garden") + private)
    output = tmp_path / "donation.csv"
    command = ["history", "donate", str(path), "--output", str(output)]

    monkeypatch.setattr("sys.stdin", io.StringIO("f\n34\nno\n"))
    main(command)
    assert not output.exists()
    answers = "cat\nWoman\nold\n34\ngarden9.test\nburpee.com, x.test https://almanac.com\nyes\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    main(command)
    shown, asked = capsys.readouterr()
    rows = list(csv.reader(output.read_text().splitlines()))
    assert [line.split() for line in shown.splitlines()[-3:]] == rows
    assert [row[1:] for row in rows[1:]] == [
        ["female", "30-50", site, "6"] for site in ("dengarden.com", "gardenersworld.com")
    ]
    assert "garden9.test: is not among" in asked
    assert output.stat().st_mode & 0o777 == 0o600

    main([*command, "--gender", "f", "--age", "34", "--yes", "--drop", "burpee.com,almanac.com"])
    assert [row[1:] for row in csv.reader(output.read_text().splitlines())] == [r[1:] for r in rows]


def test_bad_requests_are_refused_before_any_flow(home, tmp_path):
    people, visits = write_panel(tmp_path)
    with pytest.raises(InputError, match="needs both"):
        history.train(people)
    with pytest.raises(ModelError, match="history train --method paper"):
        history.predict(visits, method="paper")
    with pytest.raises(InputError, match="built-in"):
        history.import_ontology(people, name="shopping")
    with pytest.raises(InputError, match="these are: interests, shopping"):
        history.profile(visits, ontology="other")


def test_the_flows_from_donations_and_a_directory_to_a_profile(home, tmp_path, web, capsys):
    for number in range(20):
        gender, age = ("female", "male")[number % 2], (22, 61)[number // 10]
        rows = well_known_visits_to(TASTES[gender], TASTES[age])[number % 5 :]
        own = chromium_history(tmp_path / f"History{number}", rows)
        history.donate(own, gender=gender, age=age, output=tmp_path / f"donations/{number}.csv")
    result = history.train(donations=tmp_path / "donations")
    assert [score.accuracy for score in result.scores if score.method == "best"] == [1, 1, 1]
    logged = tracking.mlflow_client().get_run(result.run_id).data.metrics
    assert (logged["accuracy_both"], logged["people"]) == (1, 20)

    people, visits = write_panel(tmp_path, size=20, well_known=True)
    paper = history.train(people, visits, method="paper", target_error=0.05, compare_layers=True)
    assert len(paper.layer_trials) == 9
    assert all(trial.error <= 0.05 for trial in paper.layer_trials)
    with visits.open("a") as file:
        file.write("thin,https://delish.com/,,1\n")
    capsys.readouterr()
    main(["history", "predict", "--visits", str(visits), "--format", "csv", "--method", "best"])
    *rows, thin = csv.DictReader(capsys.readouterr().out.splitlines())
    genders = [row["gender"] for row in csv.DictReader(people.read_text().splitlines())]
    assert ["male" if float(row["gender:male"]) > 0.5 else "female" for row in rows] == genders
    assert (thin["person"], thin["gender:male"], thin["status"]) == (
        "thin",
        "",
        "not enough to say",
    )

    topics = [
        f'<Topic r:id="Top/{name}"><link r:resource="{web.url}/{subject}/0"></link></Topic>'
        for name, subject in (("Outside", "garden"), ("Inside", "arcade"))
    ]
    (tmp_path / "mine.rdf").write_text("".join(topics))
    imported = history.import_ontology(
        tmp_path / "mine.rdf", download=True, allow_private=True, delay=0
    )
    assert (imported.name, imported.concepts, imported.downloaded) == ("mine", 2, 2)
    profile = history.profile(
        chromium_history(tmp_path / "Mine", visits_to("garden")), ontology="mine"
    )
    assert [interest.name for interest in profile.interests] == ["Outside"]
    assert "'paper' person model" in profile.basis
    own = well_known_visits_to("garden")
    private = [(url, f"Diabetes: {title}", 9) for url, title, _ in well_known_visits_to("arcade")]
    first, second = (
        history.profile(chromium_history(tmp_path / f"Own{len(rows)}", rows)).guess
        for rows in (own, own + private)
    )
    assert first.shares
    assert first == second
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"epicurious" not in stored
