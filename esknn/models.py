"""Trained methods on disk: one file for each, which knows the archive that it belongs to."""

import datetime
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from esknn.errors import ModelError
from esknn.files import load_arrays, save_arrays
from esknn.methods import METHODS, Method, method_named
from esknn.stores import Identity

FORMAT = 1


@dataclass(frozen=True)
class Model:
    method: Method
    path: Path
    trained: str
    articles: int
    mark: dict[str, Any]
    """The store's mark from just before training."""

    def describe(self) -> dict[str, Any]:
        return {
            "trained": self.trained,
            "articles": self.articles,
            "settings": self.method.settings(),
            "path": str(self.path),
        }


class Models:
    """The models of one archive. Files are memory-mapped, so each use can afford to see the newest."""

    def __init__(self, folder: Path, identity: Identity) -> None:
        self._folder = folder
        self._identity = asdict(identity)

    def names(self) -> list[str]:
        return [name for name in METHODS if self._path(name).exists()]

    def save(self, method: Method, articles: int, mark: dict[str, Any]) -> Model:
        trained = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        state, arrays = method.state()
        about = {"trained": trained, "articles": articles, "mark": mark}
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._path(method.name)
        save_arrays(
            path, {"format": FORMAT, "identity": self._identity, "about": about, "state": state}, arrays
        )
        return Model(method, path, trained, articles, mark)

    def load(self, name: str) -> Model:
        kind, path = method_named(name), self._path(name)
        retrain = f"Run `esknn train --method {name}`."
        if not path.exists():
            raise ModelError(f"There is no {name} model in {self._folder}. {retrain}")
        header, arrays = load_arrays(path)
        if header.get("format") != FORMAT:
            raise ModelError(f"{path} has format {header.get('format')}, not {FORMAT}. Upgrade esknn.")
        for aspect, present in self._identity.items():
            if (recorded := header["identity"].get(aspect)) != present:
                raise ModelError(f"{path} was trained with {aspect} {recorded!r}, not {present!r}. {retrain}")
        return Model(kind.restore(header["state"], arrays), path, **header["about"])

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.model"
