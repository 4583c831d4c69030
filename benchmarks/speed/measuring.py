"""Running a command and taking its time, and the memory of all its processes together."""

import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from sitecensus.flows.servers.addresses import claim_port

_SAMPLE_SECONDS = 1.0
_WORKER_START_SECONDS = 10


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    output: str


@dataclass(frozen=True)
class Bench:
    data: Path
    sites: Path
    scratch: Path
    size: float
    before: str | None = None
    """An earlier commit to compare with."""

    def earlier_checkout(self) -> Path:
        folder = self.scratch / "before"
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ".", folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", self.before], cwd=folder, check=True)
        return folder

    def sized(self, count: int) -> int:
        return max(1, round(count * self.size))

    def environment(self, home: str = "home") -> dict[str, str]:
        """No setting of the user's, so that only the scratch home is touched."""
        kept = ("PATH", "HOME", "LANG", "TMPDIR")
        inherited = {name: os.environ[name] for name in kept if name in os.environ}
        return inherited | {"SITECENSUS_HOME": str(self.scratch / home)}

    def sitecensus(self, *arguments: object, home: str = "home") -> Measured:
        return self.python("-m", "sitecensus", *arguments, home=home)

    def python(self, *arguments: object, home: str = "home") -> Measured:
        command, done, peaks = [sys.executable, *map(str, arguments)], threading.Event(), [0]
        started = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with psutil.Popen(command, env=self.environment(home), **pipes) as process:

            def sample() -> None:
                while not done.wait(_SAMPLE_SECONDS if len(peaks) > 5 else 0.2):
                    peaks.append(family_memory(process))

            threading.Thread(target=sample, daemon=True).start()
            output, errors = process.communicate()
        seconds = time.perf_counter() - started
        done.set()
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors}")
        return Measured(seconds, max(peaks) / 1e9, output)

    @contextmanager
    def service(self, home: str = "home") -> Iterator[tuple[psutil.Process, int]]:
        """`sitecensus serve`, and the port that the system gave it."""
        command = [sys.executable, "-m", "sitecensus", "serve", "--port", "0"]
        pipe = {"stdout": subprocess.PIPE, "text": True}
        with psutil.Popen(command, env=self.environment(home), **pipe) as service:
            try:
                yield service, int(re.search(r":(\d+)", service.stdout.readline())[1])
            finally:
                service.terminate()

    @contextmanager
    def up(self, home: str = "home") -> Iterator[None]:
        """`sitecensus up`, on ports that the system found free."""
        ports = {f"SITECENSUS_{name}_PORT": str(claim_port()) for name in ("PREFECT", "MLFLOW")}
        command, pipe = [sys.executable, "-m", "sitecensus", "up"], {"stderr": subprocess.PIPE}
        environment = self.environment(home) | ports
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, **pipe) as up:
            try:
                require(any(b"Ctrl-C" in line for line in up.stderr), "`up` has started")
                time.sleep(_WORKER_START_SECONDS)
                yield
            finally:
                up.terminate()
                up.communicate()

    def last_run(self, job: str, home: str = "home") -> dict[str, float]:
        """The metrics of the newest run of a job, with the seconds of each of its stages."""
        query = """
            with parent as (
                select run_uuid from runs join params using (run_uuid)
                where key = 'job' and value = ? order by start_time desc limit 1
            )
            select key, value from latest_metrics join parent using (run_uuid)
            union all
            select runs.name, metrics.value from runs
            join tags using (run_uuid) join latest_metrics metrics using (run_uuid)
            where tags.value = (select run_uuid from parent) and metrics.key = 'seconds'"""
        with closing(sqlite3.connect(self.scratch / home / "mlflow/mlflow.db")) as database:
            return dict(database.execute(query, [job]).fetchall())


def family_memory(process: psutil.Process) -> int:
    """Proportional set size, which counts Postgres's shared buffers once."""
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def compared(work: str, ours: float, theirs: float, peaks: list[Measured], check: str) -> None:
    """A row for two times in seconds; `peaks` are our run and the baseline's."""
    memory = " against ".join(f"{run.peak_gb:.1f}" for run in peaks)
    row(work, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x", f"{memory} GB", check)


def alone(work: str, figure: str, run: Measured, check: str = "") -> None:
    row(work, figure, "", "", f"{run.peak_gb:.1f} GB", check)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def require(holds: bool, check: str) -> str:
    """A time means nothing unless the work was done."""
    if not holds:
        raise RuntimeError(f"the check failed: {check}")
    return check
