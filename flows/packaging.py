"""A model as a folder that MLflow's own tools load and serve."""

import warnings
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from sitecensus.pipeline.models.model import AudienceModel

MODEL_FILE = "model.zip"
_EXAMPLE = {
    "site": ["example.com", "example.org"],
    "html": ["<title>Autumn soups</title><p>Five quick recipes for a family dinner.</p>", ""],
    "text": ["", "Scores, transfers and match reports from every football league."],
    "url": ["https://example.com/soups", "https://example.org/"],
    "title": ["", "Football news"],
}
_WHEEL = "Wheel-Version: 1.0\nGenerator: sitecensus\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def save_for_mlflow(model: AudienceModel, scratch: Path) -> Path:
    """The folder, with a signature, an example and the code that it needs."""
    from mlflow.models import Model, ModelSignature, infer_signature
    from mlflow.pyfunc import load_model, save_model
    from mlflow.types import ColSpec, Schema
    from pandas import DataFrame

    file, folder, example = scratch / MODEL_FILE, scratch / "model", DataFrame(_EXAMPLE)
    file.write_bytes(model.to_bytes())
    wheel = _write_wheel(scratch)
    save_model(
        folder,
        loader_module="sitecensus.pyfunc",
        data_path=str(file),
        pip_requirements=[f"wheels/{wheel.name}"],
        input_example=example,
        signature=False,
    )
    (folder / "wheels").mkdir()
    wheel.rename(folder / "wheels" / wheel.name)

    answers = load_model(str(folder)).predict(example)
    inputs = Schema([ColSpec("string", name, required=name == "site") for name in _EXAMPLE])
    described = Model.load(folder)
    # It would warn that integers cannot be missing, and ours never are.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        described.signature = ModelSignature(inputs, infer_signature(answers).inputs)
    described.save(folder / "MLmodel")
    return folder


def _write_wheel(folder: Path) -> Path:
    """This very code, since a package of our name on a public index could be anyone's."""
    installed, package = distribution("sitecensus"), Path(str(files("sitecensus")))
    name = f"sitecensus-{installed.version}"
    about = {"METADATA": installed.read_text("METADATA") or "", "WHEEL": _WHEEL}
    # A checkout links to some of the package's folders, and only the first step of a glob follows.
    sources = [file for top in package.iterdir() for file in (top, *top.rglob("*"))]
    with ZipFile(path := folder / f"{name}-py3-none-any.whl", "w") as wheel:
        for file in sorted(sources):
            if file.is_file() and file.suffix != ".pyc":
                method = ZIP_STORED if file.suffix in (".npy", ".npz", ".zip") else ZIP_DEFLATED
                inside = file.relative_to(package.parent).as_posix()
                wheel.writestr(inside, file.read_bytes(), method, 1)
        for part, text in about.items():
            wheel.writestr(f"{name}.dist-info/{part}", text)
        record = f"{name}.dist-info/RECORD"
        wheel.writestr(record, "".join(f"{each},,\n" for each in [*wheel.namelist(), record]))
    return path
