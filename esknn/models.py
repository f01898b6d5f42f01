"""Trained methods on disk: one file for each, which knows the archive that it belongs to."""

import datetime
import os
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from esknn.errors import DamagedError, ModelError
from esknn.files import load_arrays, save_arrays
from esknn.methods import METHODS, Method, method_named
from esknn.methods.renamed import Renamed
from esknn.renames import successors
from esknn.stores import Store

FORMAT = 1
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Model:
    method: Method
    path: Path
    trained: str
    articles: int
    mark: dict[str, Any]
    """`Models.mark` from just before training."""

    def describe(self) -> dict[str, Any]:
        return {
            "trained": self.trained,
            "articles": self.articles,
            "settings": self.method.settings(),
            "path": str(self.path),
        }


class _Loaded(NamedTuple):
    file: tuple[int, ...]
    """Differs whenever the file has been replaced or written to."""
    identity: dict[str, Any]
    model: Model


class Models:
    """The models of one archive. Each use sees the newest, and reads a file only if it has changed."""

    def __init__(self, store: Store[Any], folder: Path | None = None) -> None:
        self._store = store
        self._chosen_folder = folder
        self._loaded: dict[str, _Loaded] = {}
        self._loading = threading.Lock()

    @property
    def folder(self) -> Path:
        return self._chosen_folder or self._store.models_folder()

    def names(self) -> list[str]:
        self._store.require()
        folder = self.folder
        return [name for name in METHODS if _path(folder, name).exists()]

    def mark(self) -> dict[str, Any]:
        """The store's mark, with what a model trained from here on needs in order to follow later renames."""
        renames, counts = len(self._store.renames()), self._store.summary().categories
        largest_first = sorted(counts, key=lambda name: (-counts[name], name))
        return self._store.mark() | {"renames": renames, "categories": largest_first}

    def check_replaceable(self, name: str) -> None:
        """A shared folder may hold another archive's model under this name."""
        path = _path(self.folder, name)
        if self._chosen_folder and path.exists():
            with suppress(DamagedError, KeyError, TypeError):
                header, _ = load_arrays(path)
                is_ours = header["identity"]["archive"] == self._store.identity().archive
                if not is_ours and header["place"] != self._place():
                    raise ModelError(
                        f"{path} belongs to another archive. Give each its own --models folder, or delete it."
                    )

    def save(self, method: Method, articles: int, mark: dict[str, Any]) -> Model:
        trained = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        state, arrays = method.state()
        about = {"trained": trained, "articles": articles, "mark": mark}
        path = _path(self.folder, method.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(path.parent)
        identity = asdict(self._store.identity())
        header = {
            "format": FORMAT,
            "method": method.name,
            "identity": identity,
            "place": self._place(),
            "about": about,
            "state": state,
        }
        save_arrays(path, header, arrays)
        return Model(method, path, trained, articles, mark)

    def load(self, name: str) -> Model:
        """A model that ranks categories under their present names."""
        _, identity, model = self._read(name)
        for aspect, present in asdict(self._store.identity()).items():
            if (recorded := identity.get(aspect)) != present:
                raise ModelError(
                    f"{model.path} was trained with {aspect} {recorded!r}, not {present!r}. {_retrain(name)}"
                )
        if renames := self._store.renames()[model.mark["renames"] :]:
            return replace(model, method=Renamed(model.method, successors(renames, model.mark["categories"])))
        return model

    def _place(self) -> str:
        """An archive that is made anew where one stood may take over its models folder."""
        location = self._store.location
        return xxh3_64_hexdigest(os.fsencode(location if "://" in location else Path(location).resolve()))

    def _read(self, name: str) -> _Loaded:
        kind, path = method_named(name), _path(self.folder, name)
        with self._loading:
            try:
                status = path.stat()
            except FileNotFoundError:
                raise ModelError(f"There is no {name} model in {path.parent}. {_retrain(name)}") from None
            file = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if name not in self._loaded or self._loaded[name].file != file:
                self._loaded[name] = _Loaded(file, *_restore(kind, path))
            return self._loaded[name]


def _restore(kind: type[Method], path: Path) -> tuple[dict[str, Any], Model]:
    try:
        header, arrays = load_arrays(path)
        if header["format"] != FORMAT:
            raise ModelError(f"{path} has format {header['format']}, not {FORMAT}. Upgrade esknn.")
        if header["method"] != kind.name:
            raise ModelError(f"{path} holds a {header['method']} model. {_retrain(kind.name)}")
        return header["identity"], Model(kind.restore(header["state"], arrays), path, **header["about"])
    except (DamagedError, KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged, or is not a model. {_retrain(kind.name)}") from error


def _remove_abandoned_drafts(folder: Path) -> None:
    """A run that is killed while saving leaves a hidden file as large as its model."""
    for draft in folder.glob(".*.draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def _path(folder: Path, name: str) -> Path:
    return folder / f"{name}.model"


def _retrain(name: str) -> str:
    return f"Run `esknn train --method {name}`."
