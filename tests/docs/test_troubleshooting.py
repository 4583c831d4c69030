import ast
import re
from pathlib import Path

from sitecensus import Status

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/troubleshooting.md").read_text(encoding="utf-8")


def first_cells(heading):
    """The quoted texts in the first column of the tables that have this heading."""
    tables = "".join(re.findall(rf"(?m)^\| {heading} \|.*\n((?:\|.*\n)+)", PAGE))
    return re.findall("`(.+?)`", "".join(re.findall(r"(?m)^\| (`.+?) \|", tables)))


def test_every_status_but_ok_has_advice():
    assert sorted(first_cells("Status")) == sorted(set(Status) - {Status.OK})


def test_every_quoted_message_is_in_the_source():
    texts = "\n".join(
        node.value
        for folder in ("sitecensus", "flows", "spiders", "pipeline")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    parts = [part.strip() for message in first_cells("Message") for part in message.split("…")]
    assert len(parts) > 20
    assert [part for part in parts if part not in texts] == []
