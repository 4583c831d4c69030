"""The record of what each run of `tune` chose, which belongs to the home and not to one line."""

from sitecensus.pipeline.evaluation.tuned_parameters import Tuning, tunings_in_use
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.store import documents
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.training_options import TrainingOptions


def save_tuning(run_id: str, method: MethodName, tuning: Tuning) -> None:
    with open_store().begin() as connection:
        documents.put(connection, _kind(method), run_id, tuning.to_bytes())


def tunings_behind(options: TrainingOptions, method: MethodName) -> list[Tuning]:
    """Those whose winning values these options set, oldest first.

    They are known by their values, which a person may type on any line.
    """
    if not (stated := {*(options.set or ()), *options.changes(method)}):
        return []
    with open_store().connect() as connection:
        runs = documents.names(connection, _kind(method))
        stored = [documents.get(connection, _kind(method), run_id) for run_id in runs]
    tunings = [Tuning.from_bytes(data) for data in stored if data]
    return tunings_in_use(tunings, options.estimator(method).parameters(), stated)


def _kind(method: MethodName) -> str:
    return f"tuning {method}"
