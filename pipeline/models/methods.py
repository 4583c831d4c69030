"""The table of methods. Nothing outside a method's own folder asks which one it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sitecensus.pipeline.errors import InputError

if TYPE_CHECKING:
    from sitecensus.pipeline.models.model import AudienceModel
    from sitecensus.pipeline.models.model_parts import ModelParts
    from sitecensus.pipeline.models.regressor import Regressor
    from sitecensus.pipeline.pruning.prune import Pruner

MethodName = Literal["best", "paper"]


@dataclass(frozen=True)
class Method:
    name: MethodName
    pruner: "Pruner"
    """The default. A model records the one that it was trained with."""
    estimator: "Callable[[], Regressor]"
    """With its default parameters. It imports scikit-learn, which predicting has no time for."""
    read_model: "Callable[[ModelParts], AudienceModel]"


def method_named(name: str) -> Method:
    # Imported here, since they import this module. Neither loads NumPy, which `extract` can spare.
    from sitecensus.pipeline.models.best.method import BEST
    from sitecensus.pipeline.models.paper.method import PAPER

    methods: dict[str, Method] = {method.name: method for method in (BEST, PAPER)}
    if name not in methods:
        raise InputError("method", f"{name!r} is unknown; choose {' or '.join(methods)}")
    return methods[name]
