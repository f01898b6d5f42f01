"""The contract of a method. `tests/test_method_contract.py` holds every implementation to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from esknn.corpus import TermVectors
from esknn.errors import ModelError
from esknn.files import Arrays
from esknn.search import Neighbours, Queries

if TYPE_CHECKING:
    from esknn.methods.ranking import Ranking
    from esknn.methods.training import Training


@dataclass
class Batch:
    """Articles to classify, with their term vectors and, on demand, their neighbours."""

    queries: Queries
    live_categories: Collection[str]
    """The categories that still have an article. No other is ever suggested."""
    find: Callable[[Queries, int], Neighbours]
    _found: Neighbours | None = None

    def __len__(self) -> int:
        return len(self.queries.articles)

    @property
    def vectors(self) -> TermVectors:
        return self.queries.terms.vectors

    def neighbours(self, k: int) -> Neighbours:
        """Searches again only if more are wanted than before."""
        if self._found is None or self._found.rows.shape[1] < k:
            self._found = self.find(self.queries, k)
        return self._found.best(k)


class Method(ABC):
    name: ClassVar[str]
    needs_texts: ClassVar[bool] = False
    """Whether `fit` uses `Training.grams`."""
    shows_neighbours: ClassVar[bool] = True
    """If not, its rankings carry evidence of their own."""

    k = 0
    """How many neighbours `rank` asks for."""

    @classmethod
    @abstractmethod
    def fit(cls, training: "Training") -> Self:
        """Tune on the held-back articles, then fit on all."""

    @abstractmethod
    def rank(self, batch: Batch, depth: int) -> "Ranking":
        """At least the best `depth` categories of each article. Safe to call from many threads."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What tuning chose, as `train` and `info` show it."""

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], Arrays]:
        """All that `restore` needs: JSON, and arrays."""

    @classmethod
    @abstractmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self: ...

    def confidence_for(self, precision: float) -> float:
        """The `Ranking.confidence` from which assigned categories are right this often."""
        raise ModelError(
            f"--precision needs calibrated probabilities, which {self.name} does not give. "
            "Run `esknn train`, then classify with the method blend."
        )

    def why_not(self, precision: float) -> str:
        """Why `confidence_for` is infinite."""
        return f"{self.name} cannot promise a precision of {precision}."
