"""Our own methods: a calibrated linear model, alone or with the neighbours' votes. See docs/blend.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from esknn.articles import day_number
from esknn.compute import Floats, Integers, Keys
from esknn.corpus.catalog import positions_in
from esknn.files import Arrays
from esknn.methods.acceptance import Acceptance
from esknn.methods.base import Batch, Method
from esknn.methods.linear.model import LinearModel
from esknn.methods.linear.scoring import HeldBack, Scorer, priors_of
from esknn.methods.linear.tuning import span_of
from esknn.methods.precedents import COPIES_CHECKED, VOTERS, follow_fresh_copies, weighted_votes
from esknn.methods.ranking import Ranking
from esknn.search import Neighbours

if TYPE_CHECKING:
    from esknn.methods.training import Training


@dataclass
class Linear(Method):
    """Needs no search, and so knows nothing of articles indexed since training."""

    name = "linear"
    needs_texts = True
    takes_votes: ClassVar[bool] = False

    model: LinearModel
    scorer: Scorer
    acceptance: Acceptance
    trained_on: Keys
    """`Catalog.stamps`, ascending."""

    @classmethod
    def fit(cls, training: "Training") -> Self:
        model, margins = training.linear
        labels, catalog = training.labels, training.corpus.catalog
        priors, most = priors_of(labels, catalog.days), int(labels.sizes().max())
        trained_on = np.sort(catalog.stamps()[: None if cls.takes_votes else 0])
        split = training.split
        if not len(split.held):
            return cls(model, Scorer.untuned(priors), Acceptance.untuned(most), trained_on)
        with training.progress.task("Calibrating"):
            days, truth = catalog.days[split.held], labels.take(split.held)
            votes: Floats = np.zeros(margins.shape)
            if cls.takes_votes:
                votes = _votes(model, split.neighbours.best(VOTERS), days)[0]
            earlier_priors = priors_of(labels.take(split.fitted), catalog.days[split.fitted])
            held = HeldBack(margins, votes, days, truth.to_dense(model.categories), earlier_priors)
            scorer = Scorer.fit(held, priors, int(days.min()) if span_of(catalog.days) else 0)
            ranking = Ranking.of(model.categories, held.cross_fitted(most), most)
            return cls(model, scorer, Acceptance.fit(ranking, truth, held.is_later, most), trained_on)

    def rank(self, batch: Batch, depth: int) -> Ranking:
        margins, known = self.model.margins(batch.queries)
        probabilities = self.scorer.probabilities(margins, np.zeros(margins.shape), _days(batch), depth)
        probabilities[known == 0] = -np.inf
        return self._decide(self.model.categories, probabilities, batch, depth)

    def confidence_for(self, precision: float) -> float:
        return self.acceptance.confidence_for(precision)

    def why_not(self, precision: float) -> str:
        return self.acceptance.why_not(precision)

    def settings(self) -> dict[str, Any]:
        chosen = self.model.settings
        return {
            "cost": round(chosen.cost, 3),
            "half_life_days": chosen.half_life and round(chosen.half_life),
            "grams": chosen.grams,
            "features": len(self.model.vocabulary),
            **({"vote_weight": round(self.scorer.vote_weight, 2)} if self.takes_votes else {}),
            "threshold": round(self.acceptance.threshold, 3),
            "held_back": len(self.acceptance.confidences),
        }

    def state(self) -> tuple[dict[str, Any], Arrays]:
        (model, weights), (acceptance, held) = self.model.state(), self.acceptance.state()
        header = {"model": model, "scorer": self.scorer.to_record(), "acceptance": acceptance}
        return header, {**weights, **held, "trained_on": self.trained_on}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(
            LinearModel.restore(header["model"], arrays),
            Scorer.from_record(header["scorer"]),
            Acceptance.restore(header["acceptance"], arrays),
            arrays["trained_on"],
        )

    def _decide(
        self, categories: tuple[str, ...], probabilities: Floats, batch: Batch, depth: int
    ) -> Ranking:
        passing = int((probabilities >= self.acceptance.threshold).sum(axis=1).max(initial=0))
        ranking = Ranking.of(categories, probabilities, max(depth, passing), batch.live_categories)
        return self.acceptance.assign(ranking)


@dataclass
class Blend(Linear):
    name = "blend"
    takes_votes = True

    def __post_init__(self) -> None:
        uses_votes = self.scorer.timeless.has_votes or self.scorer.current.has_votes
        self.k = VOTERS if uses_votes else COPIES_CHECKED

    def rank(self, batch: Batch, depth: int) -> Ranking:
        margins, known = self.model.margins(batch.queries)
        neighbours, days = batch.neighbours(self.k), _days(batch)
        votes, newcomers = _votes(self.model, neighbours, days)
        probabilities = self.scorer.probabilities(margins, votes, days, depth)
        if newcomers:
            # The model has never seen these categories, so their share of the vote is all that is known.
            shares = np.stack(list(newcomers.values()), axis=1)
            probabilities = np.hstack(
                [probabilities, np.where(shares > 0, shares, -np.inf).astype(np.float32)]
            )
        probabilities[(known == 0) & (neighbours.rows[:, 0] < 0)] = -np.inf
        ranking = self._decide((*self.model.categories, *newcomers), probabilities, batch, depth)
        if newcomers:
            ranking = ranking.doubting(len(self.model.categories))
        return follow_fresh_copies(ranking, batch.vectors, neighbours.best(COPIES_CHECKED), self.trained_on)


def _votes(model: LinearModel, neighbours: Neighbours, days: Integers) -> tuple[Floats, dict[str, Floats]]:
    """For the model's categories, and apart for each of the others."""
    shares = weighted_votes(neighbours, days, model.settings.half_life, model.last_day)
    names = neighbours.precedents.catalog.labels.categories
    columns = positions_in(model.categories, names)
    votes = np.zeros((len(shares), len(model.categories)))
    votes[:, columns[columns >= 0]] = shares[:, columns >= 0]
    return votes, {names[column]: shares[:, column] for column in np.flatnonzero(columns < 0).tolist()}


def _days(batch: Batch) -> Integers:
    return np.array([day_number(article.date) for article in batch.queries.articles], np.int32)
