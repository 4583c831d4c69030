import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from distributed import Client

import sitecensus
from sitecensus.flows.servers.addresses import claim_port
from sitecensus.pipeline.store import stage_outputs
from tests.webs import store_web, wait_for

# It runs every task of `train`, and the search too.
TUNING = {"method": "paper", "trials": 2, "search": {"cost": "0.01..3"}, "set": {"coupled": False}}


def start(stack, folder, module, *arguments):
    """A Dask process with a home and working folder of its own."""
    folder.mkdir()
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            f"distributed.cli.{module}",
            "--host=127.0.0.1",
            "--no-dashboard",
            *arguments,
        ],
        cwd=folder,
        # Without Prefect's login, which has to come with the job.
        env={name: value for name, value in os.environ.items() if "AUTH_STRING" not in name}
        | {"SITECENSUS_HOME": str(folder / "home"), "HOME": str(folder)},
        stderr=subprocess.DEVNULL,
    )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(
    home, prefect, tmp_path, monkeypatch
):
    store_web(sites=40)
    monkeypatch.setattr(stage_outputs, "SHARD_BYTES", 80_000)
    address, private = f"tcp://127.0.0.1:{claim_port()}", "--dashboard-address=127.0.0.1:0"
    with ExitStack() as stack:
        start(
            stack,
            tmp_path / "scheduler",
            "dask_scheduler",
            f"--port={address.rpartition(':')[2]}",
            private,
        )
        options = (address, "--nthreads=1", "--no-nanny", private)
        victim, _ = (
            start(stack, tmp_path / n, "dask_worker", *options, f"--name={n}") for n in "ab"
        )
        client = stack.enter_context(Client(address, set_as_default=False, timeout=120))
        client.wait_for_workers(2, 120)
        [victim_address] = [
            a for a, w in client.scheduler_info()["workers"].items() if w["name"] == "a"
        ]

        def kill_midway():
            wait_for(
                lambda: (
                    client.has_what().get(victim_address) and client.processing()[victim_address]
                )
            )
            victim.kill()

        killed = stack.enter_context(ThreadPoolExecutor(1)).submit(kill_midway)
        monkeypatch.setenv("SITECENSUS_DASK_ADDRESS", address)
        on_cluster = sitecensus.tune(**TUNING)
        killed.result()
        assert len(client.scheduler_info()["workers"]) == 1

    monkeypatch.delenv("SITECENSUS_DASK_ADDRESS")
    # Each site's inlinks and profile, and its text and terms for the paper and for the starter.
    assert sitecensus.clear(results_days=0).results == 6 * 40
    local = sitecensus.tune(**TUNING)
    assert (local.evaluation, local.trials) == (on_cluster.evaluation, on_cluster.trials)
