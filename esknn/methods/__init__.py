"""Methods rank categories for articles. None of them knows which store it is on."""

from importlib import import_module

from esknn.errors import ModelError
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking

__all__ = ["METHODS", "Batch", "Method", "Ranking", "method_named"]

# Imported on demand, because a single `classify` should not wait for the others' libraries.
METHODS = {
    "blend": ("blend", "Blend"),
    "linear": ("blend", "Linear"),
    "knn": ("knn", "Knn"),
    "me": ("maximum_entropy", "MaximumEntropy"),
    "nb": ("naive_bayes", "NaiveBayes"),
    "genre": ("genre", "Genre"),
    "genre-regression": ("genre", "GenreRegression"),
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise ModelError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    module, attribute = METHODS[name]
    method: type[Method] = getattr(import_module(f"esknn.methods.{module}"), attribute)
    return method
