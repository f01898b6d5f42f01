"""`genre`: a shrunk linear discriminant over the square roots of all the tags' shares."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from esknn.analyzers.pos import CLASSES
from esknn.compute import Floats, Integers
from esknn.files import Arrays
from esknn.methods.evidence import Share
from esknn.methods.genre.base import GenreMethod, rows_by_genre, shares
from esknn.methods.genre.profiles import Profiles, tags_in

if TYPE_CHECKING:
    from esknn.methods.training import Training

# How far the covariance is drawn towards a sphere. There are more tags than most archives have articles.
SHRINKAGE = 0.3
# The running sums fade to 1/e over this many articles for each genre of the model.
MEMORY = 50
# The trained mean weighs as much as this many articles of the stream, for ever.
ANCHOR = 25
TAGS_SHOWN = 5


@dataclass
class Genre(GenreMethod):
    name = "genre"

    genres: Sequence[str]
    lineage: str
    seen: int
    words: float
    """In an average training article."""
    trained: Floats
    """`[genre, figure]`: the means of `_figures` in training."""
    inverse_covariance: Floats
    sums: Floats
    """`[genre, figure]`: the running sums of the stream."""
    weights: Floats
    """`[genre]`: how many articles the sums still hold."""
    tags: Sequence[str] = ()

    @classmethod
    def fit(cls, training: "Training") -> Self:
        tags = tags_in(training.corpus.vectors)
        profiles = Profiles.of(training.corpus.vectors, tags)
        members = rows_by_genre(training, profiles, cls.name, least=1)
        means, scatter = [], np.zeros((len(tags), len(tags)))
        for rows in members.values():
            figures = _figures(profiles, rows)
            means.append(figures.mean(axis=0))
            deviations = (figures - means[-1])[:, : len(tags)]
            scatter += deviations.T @ deviations
        words = float(profiles.words[profiles.judged()].mean())
        inverse = np.linalg.inv(_shrunk(scatter / sum(map(len, members.values())), words))
        trained = np.array(means)
        sums, weights = np.zeros_like(trained), np.zeros(len(trained))
        return cls(list(members), secrets.token_hex(8), 0, words, trained, inverse, sums, weights, tags)

    def settings(self) -> dict[str, Any]:
        usual = self._means()[:, -len(CLASSES) :].round(3).T.tolist()
        by_class = {
            name: dict(zip(self.genres, row, strict=True)) for name, row in zip(CLASSES, usual, strict=True)
        }
        return {"genres": len(self.genres), "tags": len(self.tags), "usual_shares": by_class}

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {name: getattr(self, name) for name in ("genres", "tags", "lineage", "seen", "words")}
        arrays = {name: getattr(self, name) for name in ("trained", "inverse_covariance", "sums", "weights")}
        return header, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(**{**header, **arrays})

    def _score(self, profiles: Profiles, row: int, live: Integers) -> Floats:
        """The Gaussian log-likelihood. A text shorter than usual is that much noisier."""
        offsets = np.sqrt(profiles.tags[row]) - self._means()[live, : len(self.tags)]
        distances = (offsets @ self.inverse_covariance * offsets).sum(axis=1)
        return np.asarray(-distances / 2 * self._weight(profiles, row))

    def _explain(self, profiles: Profiles, row: int, ranked: Integers) -> list[Share]:
        """The four classes, then the tags that most favour the winner over the runner-up."""
        roots, usual, classes = np.split(self._means()[ranked[:2]], [len(self.tags), 2 * len(self.tags)], 1)
        direction = self.inverse_covariance @ (roots[0] - roots[-1])
        support = direction * (np.sqrt(profiles.tags[row]) - roots.mean(axis=0))
        telling = np.argsort(-support, kind="stable")[: min(TAGS_SHOWN, np.count_nonzero(support > 0))]
        return shares(CLASSES, profiles.classes[row], classes[0]) + shares(
            [self.tags[tag] for tag in telling], profiles.tags[row, telling], usual[0, telling]
        )

    def _learn(self, profiles: Profiles, row: int, genre: int) -> None:
        # Every genre fades, not only the winner. Otherwise a genre that is absent from the stream would
        # come to be made of its own mistakes, and win ever more of them.
        fading = 1 - 1 / (MEMORY * len(self.genres))
        self.sums *= fading
        self.weights *= fading
        weight = self._weight(profiles, row)
        self.sums[genre] += weight * _figures(profiles, row)
        self.weights[genre] += weight

    def _means(self) -> Floats:
        return (ANCHOR * self.trained + self.sums) / (ANCHOR + self.weights[:, None])

    def _weight(self, profiles: Profiles, row: int) -> float:
        return min(int(profiles.words[row]) / self.words, 1.0)


def _figures(profiles: Profiles, rows: Integers | int) -> Floats:
    """The roots of the tags' shares, which are judged; then the shares of tags and classes, for evidence.

    The root gives rare and common tags the same sampling variance.
    """
    return np.hstack([np.sqrt(profiles.tags[rows]), profiles.tags[rows], profiles.classes[rows]])


def _shrunk(covariance: Floats, words: float) -> Floats:
    # Sampling alone gives the root of a share this variance, even if each genre has but one article.
    sphere = max(np.trace(covariance) / len(covariance), 1 / (4 * words))
    return (1 - SHRINKAGE) * covariance + SHRINKAGE * sphere * np.eye(len(covariance))
