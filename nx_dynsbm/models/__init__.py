"""The models: their priors, sufficient statistics and parameter draws."""

from .assortative import Assortative
from .bernoulli import Bernoulli
from .degree_corrected import DegreeCorrected
from .diagonally_dominant import DiagonallyDominant
from .poisson import PoissonModel

__all__ = ["Assortative", "Bernoulli", "DegreeCorrected", "DiagonallyDominant", "Model", "as_model"]

Model = PoissonModel | Bernoulli

_BY_NAME: dict[str, Model] = {
    "assortative": Assortative(),
    "degree_corrected": DegreeCorrected(),
    "bernoulli": Bernoulli(),
    "diagonally_dominant": DiagonallyDominant(),
}


def as_model(model: str | Model) -> Model:
    """The model object that the `model` argument stands for."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in _BY_NAME:
        return _BY_NAME[model]
    raise ValueError(
        f"Unknown model {model!r}. Choose from {', '.join(map(repr, _BY_NAME))}, "
        "or pass an object such as Assortative(alpha=10)."
    )


def name_of(model: Model) -> str:
    """The name of the model's class, or of the nearest class that it derives from."""
    names = {type(preset): name for name, preset in _BY_NAME.items()}
    return next(names[kind] for kind in type(model).__mro__ if kind in names)
