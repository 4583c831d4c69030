"""The tutorials' commands must print what the pages show, where `...` stands for any text."""

import io
import re
import shlex
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from doctest import ELLIPSIS, OutputChecker
from pathlib import Path

import pytest

import sitecensus
from sitecensus.cli import main

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PROGRESS_BAR = re.compile(r"^.* 0:\d\d:\d\d\b.*\n", re.MULTILINE)


def run(command, monkeypatch):
    """What a terminal would show. sitecensus runs in this process, which saves its start-up."""
    printed = io.StringIO()
    match shlex.split(command.replace("\\\n", "").replace("$PWD", shlex.quote(str(Path.cwd())))):
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["export", setting]:
            monkeypatch.setenv(*setting.split("=", 1))
        case ["sitecensus", *arguments]:
            with redirect_stdout(printed), redirect_stderr(printed):
                main(arguments)
        case words:
            return subprocess.check_output(words, text=True)
    return PROGRESS_BAR.sub("", printed.getvalue())


@pytest.mark.parametrize("user", ["planner", "analyst", "history"])
def test_a_tutorial_prints_what_it_shows(user, home, tmp_path, monkeypatch, request):
    if user == "analyst":
        request.getfixturevalue("prefect")
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((DOCS / f"tutorial-{user}.md").read_text(encoding="utf-8"))
    steps = [step for block in blocks for step in STEP.findall(block)]
    assert len(steps) >= 5
    for command, shown in steps:
        printed = run(command, monkeypatch).strip("\n")
        is_shown = OutputChecker().check_output(shown.strip("\n"), printed, ELLIPSIS)
        assert is_shown, f"$ {command}\n{printed}"


def test_the_samples_replace_no_file_of_the_users(tmp_path):
    (tmp_path / "labels.csv").write_text("my own figures")
    with pytest.raises(sitecensus.InputError, match=r"labels\.csv: already exists"):
        sitecensus.write_samples(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my own figures"]
    assert sitecensus.write_samples(tmp_path / "new") == sitecensus.write_samples(tmp_path / "new")
