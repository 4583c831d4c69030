"""Each run has a process of its own, since how workers start depends on the caller's threads."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
from joblib.externals.loky import BrokenProcessPool

from sitecensus.cli.failures import failure_line
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.limits import MAX_TAGS
from sitecensus.pipeline.html.records import Structure
from sitecensus.pipeline.inputs.html_folders import html_files
from sitecensus.pipeline.pruning.prune import prune_site
from sitecensus.pipeline.stages.extracting import prune_folder
from tests.pipeline.pruning.test_main_text import NOTICE, article

# It has no `__main__` guard, so a worker that ran it again would print twice.
SCRIPT = """
import json, multiprocessing, sys, threading
from pathlib import Path
import psutil
from sitecensus.pipeline.stages import extracting

folder, pruner, caller = sys.argv[1:]
extracting._BATCH_BYTES = extracting._PICKLED_BATCH_BYTES = 1

if caller == "notebook":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
if caller == "pool":
    multiprocessing.current_process().daemon = True
pages = extracting.prune_folder(Path(folder), pruner)
first = next(pages)
print(json.dumps([bool(psutil.Process().children()), repr([first, *pages])]))
"""
WAITING = """
import time
from sitecensus.pipeline.stages.brief_pool import brief_pool

with brief_pool(100) as map_in_order:
    for _ in map_in_order(time.sleep, [0.01] * 10_000):
        print(flush=True)
"""
SENDING = """
import sys, threading
from sitecensus.pipeline.stages.brief_pool import brief_pool

if sys.argv[1] == "notebook":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
with brief_pool(100) as map_in_order:
    for _ in map_in_order(bytes, [1 << 20] * 10_000):
        print(flush=True)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for number in range(45):
        path = folder / f"part {number % 4}" / f"{number}.html"
        path.parent.mkdir(exist_ok=True)
        path.write_text(article(f"topic {number}", inside=NOTICE))
    (folder / "part 1.html").write_text("<br>" * (MAX_TAGS + 1))
    (folder / "style.css").write_text("p {}")
    (folder / "loop").symlink_to("loop")
    return folder


@pytest.mark.parametrize(
    ("pruner", "caller", "workers", "has_workers"),
    [
        ("main_text", "script", 1, False),
        ("main_text", "script", 3, True),
        ("main_text", "notebook", 2, True),
        ("main_text", "pool", 2, False),
        ("shared_leaves", "script", 2, True),
        ("shared_leaves", "notebook", 2, True),
    ],
)
def test_any_number_of_workers_gives_one_result(
    site, tmp_path, pruner, caller, workers, has_workers
):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    run = subprocess.run(
        [sys.executable, script, site, pruner, caller],
        env=os.environ | {"SITECENSUS_WORKERS": str(workers)},
        capture_output=True,
        text=True,
    )
    whole = prune_site(list(html_files(site)), pruner)
    expected = [replace(page, structure=Structure()) for page in whole]
    assert run.stderr == "Left out 'part 1.html': too_large\n"
    assert json.loads(run.stdout) == [has_workers, repr(expected)]
    assert [page.url for page in expected] == [
        path.relative_to(site).as_posix() for path in sorted(site.rglob("*.html"))
    ]
    assert not any("publisher" in page.text for page in expected)


def test_a_folder_without_pages_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("words")
    with pytest.raises(InputError, match="holds no HTML files"):
        list(prune_folder(tmp_path, "main_text"))
    with pytest.raises(InputError, match="is not a folder"):
        list(prune_folder(tmp_path / "notes.txt", "main_text"))


@on_linux
@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_no_process_outlives_one_that_is_killed(victim):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"SITECENSUS_WORKERS": "2"}
    with psutil.Popen([sys.executable, "-c", WAITING], env=environment, **pipes) as parent:
        parent.stdout.readline()
        worker, _ = parent.children()
        (parent if victim == "parent" else worker).send_signal(signal.SIGKILL)
        # The pipes close only once the workers, which share them, have gone.
        _, errors = parent.communicate(timeout=60)
    assert ("a worker process was killed" in errors) == (victim == "worker")


@on_linux
@pytest.mark.parametrize("caller", ["command", "notebook"])
def test_workers_that_are_killed_halfway_through_a_result_are_not_waited_for(caller):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"SITECENSUS_WORKERS": "2"}
    with psutil.Popen([sys.executable, "-c", SENDING, caller], env=environment, **pipes) as parent:
        try:
            parent.stdout.readline()
            # With no one reading, a result stops where it has filled the pipe.
            parent.suspend()
            time.sleep(0.3)
            for worker in parent.children():
                worker.kill()
            parent.resume()
            assert "a worker process was killed" in parent.communicate(timeout=20)[1]
        finally:
            if parent.poll() is None:
                parent.kill()


def test_a_killed_worker_ends_any_command_with_one_line():
    assert "a worker process was killed" in failure_line(BrokenProcessPool())


@on_linux
def test_a_failure_in_a_worker_reaches_the_caller():
    script = WAITING.replace("[0.01]", "[-1]")
    environment = os.environ | {"SITECENSUS_WORKERS": "2"}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert b"ValueError: sleep length must be non-negative" in run.stderr


def test_the_command_loads_no_slow_library(site):
    code = (
        "import sys; from sitecensus.cli import main; main(['extract', sys.argv[1]]); "
        "assert not {'numpy', 'pydantic', 'sqlalchemy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, site / "part 0"], check=True, capture_output=True)
