"""The default method's row in the table of methods."""

from typing import TYPE_CHECKING

from sitecensus.pipeline.models.methods import Method

if TYPE_CHECKING:
    from sitecensus.pipeline.models.model import AudienceModel
    from sitecensus.pipeline.models.model_parts import ModelParts
    from sitecensus.pipeline.models.regressor import Regressor


def _estimator() -> "Regressor":
    from sitecensus.pipeline.models.best.estimator import AudienceRegressor

    return AudienceRegressor()


def _read_model(parts: "ModelParts") -> "AudienceModel":
    from sitecensus.pipeline.models.best.model import PriorModel
    from sitecensus.pipeline.models.best.profile_model import ProfileModel

    return PriorModel.read(parts) if "word_table" in parts.header else ProfileModel.read(parts)


BEST = Method("best", "main_text", _estimator, _read_model)
