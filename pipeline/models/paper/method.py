"""The paper's method as a row in the table of methods."""

from typing import TYPE_CHECKING

from sitecensus.pipeline.models.methods import Method

if TYPE_CHECKING:
    from sitecensus.pipeline.models.model import AudienceModel
    from sitecensus.pipeline.models.model_parts import ModelParts
    from sitecensus.pipeline.models.regressor import Regressor


def _estimator() -> "Regressor":
    from sitecensus.pipeline.models.paper.estimator import PaperRegressor

    return PaperRegressor()


def _read_model(parts: "ModelParts") -> "AudienceModel":
    from sitecensus.pipeline.models.paper.model import PaperModel

    return PaperModel.read(parts)


PAPER = Method("paper", "shared_leaves", _estimator, _read_model)
