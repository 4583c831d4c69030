import json
import os
import subprocess
import sys
from inspect import signature
from pathlib import Path

import pytest

import sitecensus
from sitecensus.cli import main
from sitecensus.cli.commands import build_app
from sitecensus.flows.servers.addresses import claim_port
from sitecensus.pipeline.settings import Settings
from sitecensus.spiders.options import CrawlOptions
from tests.webs import command, store_web

DOCS = Path(__file__).parents[2] / "docs"


def commands(parent, words=()):
    for name in parent:
        if not name.startswith("-"):
            if parent[name].default_command:
                yield " ".join((*words, name)), parent[name].default_command
            yield from commands(parent[name], (*words, name))


def test_every_command_has_an_example_and_is_in_the_docs():
    manual, found = (DOCS / "commands.md").read_text(), dict(commands(build_app()))
    assert {"demo", "import labels", "history profile", "models rollback"} <= set(found)
    for name, function in found.items():
        assert f"sitecensus {name}" in function.__doc__, name
        assert f"`{name}" in manual, name


def test_every_function_and_setting_is_in_the_docs():
    manual = (DOCS / "commands.md").read_text() + (DOCS / "python.md").read_text()
    assert [
        name
        for name in sitecensus.__all__
        if getattr(sitecensus, name) and f"`{name}" not in manual
    ] == []
    manual = (DOCS / "operations.md").read_text()
    assert [
        name for name in Settings.model_fields if f"SITECENSUS_{name.upper()}" not in manual
    ] == []


def test_each_crawl_option_is_a_flag_an_argument_and_a_setting(monkeypatch):
    assert set(CrawlOptions.model_fields) < set(signature(sitecensus.crawl).parameters)
    monkeypatch.setenv("SITECENSUS_DELAY", "7")
    monkeypatch.setenv("SITECENSUS_MAX_PAGES", "7")
    typed = build_app().parse_args(["crawl", "--max-pages", "100", "--allow-private"])[1].kwargs
    options = CrawlOptions(**typed)
    assert (options.delay, options.max_pages, options.allow_private) == (7, 100, True)
    with pytest.raises(ValueError, match="printable ASCII"):
        CrawlOptions(contact="me\r\nCookie: a=b")


def test_help_imports_no_library_of_the_pipeline():
    script = """
import sys
from sitecensus.cli import main
main(["--help"])
print(sorted({"numpy", "sqlalchemy", "pydantic"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[]\n")


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        ("train", {}, "there are no labels"),
        ("import labels missing.csv", {}, "missing.csv"),
        ("run --sites few.csv --labels few.csv", {}, "too few sites"),
        ("predict", {}, "name some sites"),
        ("crawl few.csv --delay=-1", {}, "delay (SITECENSUS_DELAY)"),
        ("status", {"SITECENSUS_METHOD": "magic"}, "SITECENSUS_METHOD"),
        ("status", {"SITECENSUS_DATABASE_URL": "sqlite:///x"}, "must look like postgresql://"),
        (
            "status",
            {"SITECENSUS_DATABASE_URL": "postgresql://me:secret@127.0.0.1:PORT/db"},
            "me:***@",
        ),
        ("models export model.zip", {}, "no champion"),
        ("clear", {}, "give an age"),
    ],
)
def test_an_expected_failure_is_one_line(
    home, tmp_path, monkeypatch, capsys, arguments, environment, message
):
    monkeypatch.chdir(tmp_path)
    Path("few.csv").write_text("site,gender:female\na.test,0.5\n")
    for name, value in environment.items():
        monkeypatch.setenv(name, value.replace("PORT", str(claim_port())))
    with pytest.raises(SystemExit) as stopped:
        main(arguments.split())
    printed = capsys.readouterr()
    assert (stopped.value.code, printed.out) == (1, "")
    [line] = printed.err.splitlines()
    assert message in line


def test_the_starter_model_is_never_used_in_silence(home, capsys):
    site = store_web(sites=3, pages=3).labels.sites[0]
    main(["predict", site, "--offline", "--format", "jsonl"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["model"] == "starter"
    assert "Using the starter model" in printed.err
    main(["status", "--only", "ok", "--format", "csv"])
    assert f"{site},ok,False,3" in capsys.readouterr().out


def test_extract_prints_each_files_main_text(tmp_path, capsys):
    for name in ("roses", "tulips"):
        story = f"We grow {name} in the walled garden, where they flower all summer long."
        (tmp_path / f"{name}.html").write_text(f"<nav><a href=/>Home</a></nav><p>{story}</p>")
    main(["extract", str(tmp_path)])
    first, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert first == {"path": "roses.html", "text": story.replace("tulips", "roses")}


def test_the_demo_runs_in_a_home_of_its_own(tmp_path):
    unreachable = f"postgresql://127.0.0.1:{claim_port()}/db"
    settings = {"SITECENSUS_HOME": str(tmp_path), "SITECENSUS_DATABASE_URL": unreachable}
    settings["sitecensus_database_url"] = unreachable
    done = command("demo", env=os.environ | settings, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Version 1 is now the champion" in done.stdout
    assert "synthetic" in done.stdout
    assert done.stdout.count(" ok ") == 4
    assert "WARNING" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
