"""Methods that go on learning from the stream that they classify, and where they keep what they learn."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

from esknn.errors import ModelError
from esknn.files import load_arrays, save_arrays
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking

FORMAT = 1


class Adaptive(Method):
    lineage: str
    """Random, given by `fit`. It ties an adapted state to the training that it grew from."""
    seen: int
    """How many articles it has adapted to."""

    @abstractmethod
    def adapt(self, batch: Batch, depth: int) -> Ranking:
        """Rank each article in turn and then learn from it. This changes the method: call it on a `copy`."""

    def copy(self) -> Self:
        header, arrays = self.state()
        return self.restore(header, {name: array.copy() for name, array in arrays.items()})


class Adaptation:
    """The adapted state of a trained method, in a file beside its model."""

    def __init__(self, trained: Method, folder: Path) -> None:
        if not isinstance(trained, Adaptive):
            raise ModelError(f"{trained.name} cannot adapt. --adapt belongs to genre and genre-regression.")
        self._trained = trained
        self.path = folder / f"{trained.name}.adapted"

    def rank(self, batch: Batch, depth: int) -> Ranking:
        """Resume, adapt and save. Whenever the process ends, the file holds all that has been answered."""
        method = self.resume()
        ranking = method.adapt(batch, depth)
        state, arrays = method.state()
        save_arrays(self.path, {"format": FORMAT, "lineage": method.lineage, "state": state}, arrays)
        return ranking

    def resume(self) -> Adaptive:
        """The saved state, unless the method has been trained anew since."""
        if self.path.exists():
            header, arrays = load_arrays(self.path)
            if header.get("format") != FORMAT:
                raise ModelError(
                    f"{self.path} has format {header.get('format')}, not {FORMAT}. Upgrade esknn."
                )
            if header["lineage"] == self._trained.lineage:
                return self._trained.restore(header["state"], arrays).copy()
        return self._trained.copy()


def describe_adaptation(trained: Method, folder: Path) -> dict[str, Any]:
    """For `info`: empty unless the method has adapted."""
    if isinstance(trained, Adaptive) and (adapted := Adaptation(trained, folder).resume()).seen:
        return {"adapted": {"articles": adapted.seen, "settings": adapted.settings()}}
    return {}
