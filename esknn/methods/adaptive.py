"""Methods that go on learning from the stream that they classify, and where they keep what they learn."""

from copy import copy
from pathlib import Path
from typing import Any, Self

from esknn.errors import DamagedError, ModelError
from esknn.files import load_arrays, save_arrays
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking
from esknn.methods.renamed import Renamed

FORMAT = 1


class Adaptive(Method):
    lineage: str
    """Random, given by `fit`. It ties an adapted state to the training that it grew from."""
    seen: int
    """How many articles it has adapted to."""
    learns = False
    """Whether `rank` learns from each article after ranking it. Such a method is for one thread alone."""

    def learner(self) -> Self:
        """A copy that learns."""
        header, arrays = self.state()
        learner = self.restore(header, {name: array.copy() for name, array in arrays.items()})
        learner.learns = True
        return learner


def adaptive_in(method: Method) -> Adaptive | None:
    trained = method.trained if isinstance(method, Renamed) else method
    return trained if isinstance(trained, Adaptive) else None


def in_place_of(method: Method, learner: Adaptive) -> Method:
    """The learner, under the category names that the method goes by."""
    if not isinstance(method, Renamed):
        return learner
    renamed = copy(method)
    renamed.trained = learner
    return renamed


class Adaptation:
    """The adapted state of a trained method, in a file beside its model."""

    def __init__(self, method: Method, folder: Path) -> None:
        if not (trained := adaptive_in(method)):
            raise ModelError(f"{method.name} cannot adapt. --adapt belongs to genre and genre-regression.")
        self._method, self._trained = method, trained
        self.path = folder / f"{trained.name}.adapted"

    def rank(self, batch: Batch, depth: int) -> Ranking:
        """Resume, adapt and save. Whenever the process ends, the file holds all that has been answered."""
        learner = self.resume()
        ranking = in_place_of(self._method, learner).rank(batch, depth)
        state, arrays = learner.state()
        save_arrays(self.path, {"format": FORMAT, "lineage": learner.lineage, "state": state}, arrays)
        return ranking

    def resume(self) -> Adaptive:
        """The saved state, unless the method has been trained anew since."""
        if not self.path.exists():
            return self._trained.learner()
        try:
            header, arrays = load_arrays(self.path)
        except DamagedError as error:
            raise ModelError(f"{self.path} is damaged. Remove it to adapt afresh.") from error
        if header.get("format") != FORMAT:
            raise ModelError(f"{self.path} has format {header.get('format')}, not {FORMAT}. Upgrade esknn.")
        is_current = header["lineage"] == self._trained.lineage
        return (self._trained.restore(header["state"], arrays) if is_current else self._trained).learner()


def describe_adaptation(method: Method, folder: Path) -> dict[str, Any]:
    """For `info`: empty unless the method has adapted."""
    if adaptive_in(method) and (adapted := Adaptation(method, folder).resume()).seen:
        return {"adapted": {"articles": adapted.seen, "settings": adapted.settings()}}
    return {}
