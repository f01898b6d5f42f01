"""What the genre methods share: they judge one article at a time, and may learn from it."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from esknn.analyzers.pos import MIN_WORDS
from esknn.compute import Floats, Integers
from esknn.errors import ModelError
from esknn.methods.adaptive import Adaptive
from esknn.methods.base import Batch
from esknn.methods.evidence import Evidence, Share
from esknn.methods.genre.profiles import Profiles
from esknn.methods.ranking import Ranking
from esknn.methods.softmax import rank_by_softmax

if TYPE_CHECKING:
    from esknn.methods.training import Training

log = logging.getLogger("esknn")

SHARE_DECIMALS = 4


class GenreMethod(Adaptive):
    shows_neighbours = False
    genres: Sequence[str]
    tags: Sequence[str] = ()

    def rank(self, batch: Batch, depth: int) -> Ranking:
        profiles = Profiles.of(batch.vectors, self.tags)
        live = np.flatnonzero([genre in batch.live_categories for genre in self.genres])
        scores = np.full((len(batch), len(self.genres)), -np.inf)
        evidence = list(map(Evidence, profiles.words.tolist()))
        for row in profiles.judged().tolist() if len(live) else ():
            scores[row, live] = self._score(profiles, row, live)
            ranked = np.argsort(-scores[row], kind="stable")[: len(live)]
            evidence[row].shares.extend(self._explain(profiles, row, ranked))
            if self.learns:
                self._learn(profiles, row, int(ranked[0]))
                self.seen += 1
        return replace(
            rank_by_softmax(self.genres, scores, depth), evidence=evidence, reasons=profiles.reasons
        )

    def confidence_for(self, precision: float) -> float:
        raise ModelError(f"--precision needs calibrated probabilities, which {self.name} does not give.")

    @abstractmethod
    def _score(self, profiles: Profiles, row: int, live: Integers) -> Floats:
        """The logarithm of one article's score for each live genre. The highest wins."""

    @abstractmethod
    def _explain(self, profiles: Profiles, row: int, ranked: Integers) -> list[Share]:
        """The article's shares beside the usual ones of the first of the ranked genres."""

    @abstractmethod
    def _learn(self, profiles: Profiles, row: int, genre: int) -> None: ...


def shares(names: Sequence[str], seen: Floats, usual: Floats) -> list[Share]:
    return list(map(Share, names, seen.round(SHARE_DECIMALS).tolist(), usual.round(SHARE_DECIMALS).tolist()))


def rows_by_genre(training: "Training", profiles: Profiles, method: str, least: int) -> dict[str, Integers]:
    """The articles that can be judged, oldest first, of each genre that has at least `least` of them."""
    catalog, judged = training.corpus.catalog, profiles.judged()
    # Ids order those of one day, because two stores need not scan in the same order.
    ids = catalog.ids.to_list()
    judged = np.array(sorted(judged.tolist(), key=lambda row: (catalog.days[row], ids[row])), np.int64)
    labels = training.labels.take(judged)
    owners = judged[labels.rows()]
    rows = {genre: owners[labels.columns == column] for column, genre in enumerate(labels.categories)}
    kept = {genre: members for genre, members in rows.items() if len(members) >= least}
    need = f"{least} or more articles of at least {MIN_WORDS} Japanese words"
    if not kept:
        raise ModelError(f"{method} needs an archive made with `--analyzer pos`, and a genre with {need}.")
    if unjudged := len(catalog) - len(judged):
        log.warning("%s leaves out %s articles that are too short to judge.", method, f"{unjudged:,}")
    if lacking := [genre for genre in rows if genre not in kept]:
        log.warning("%s leaves out %s: a genre needs %s.", method, ", ".join(lacking), need)
    return kept
