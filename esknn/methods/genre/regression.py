"""`genre-regression`: the paper's method. docs/genre.md lists where it had to be interpreted."""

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
from esknn.methods.genre.lines import Lines, sums_of
from esknn.methods.genre.profiles import Profiles

if TYPE_CHECKING:
    from esknn.methods.training import Training

MAX_SAMPLES = 10
MIN_SAMPLES = 5
# Two articles lie on a line of their own, whatever their genre.
MIN_ARTICLES = 3


@dataclass(frozen=True)
class Estimate:
    """What is known of one genre."""

    sums: Floats
    lines: Lines
    samples: Floats
    """The latest profiles that fit, oldest first. They judge each update."""

    @classmethod
    def of(cls, profiles: Floats) -> Self:
        lines = Lines.from_sums(sums := sums_of(profiles))
        return cls(sums, lines, profiles[lines.fits(profiles)][-MAX_SAMPLES:])

    def updated(self, profile: Floats) -> "Estimate":
        """Section 2.2: take the profile in if that raises F on the samples, and enough of them still fit."""
        sums, lines, samples = self.sums, self.lines, self.samples
        candidate = Lines.from_sums(candidate_sums := sums + sums_of(profile[None]))
        fitting = samples[candidate.fits(samples)]
        if len(fitting) >= MIN_SAMPLES and candidate.f_value(samples) > lines.f_value(samples):
            sums, lines, samples = candidate_sums, candidate, fitting
        if lines.fits(profile):
            samples = np.vstack([samples, profile])[-MAX_SAMPLES:]
        return Estimate(sums, lines, samples)


@dataclass
class GenreRegression(GenreMethod):
    name = "genre-regression"

    genres: Sequence[str]
    lineage: str
    seen: int
    estimates: list[Estimate]

    @classmethod
    def fit(cls, training: "Training") -> Self:
        profiles = Profiles.of(training.corpus.vectors)
        members = rows_by_genre(training, profiles, cls.name, MIN_ARTICLES)
        estimates = [Estimate.of(profiles.classes[rows]) for rows in members.values()]
        return cls(list(members), secrets.token_hex(8), 0, estimates)

    def settings(self) -> dict[str, Any]:
        """The coefficients are laid out as in the paper's tables 2 and 3."""
        coefficients: dict[str, dict[str, float]] = {}
        for genre, estimate in zip(self.genres, self.estimates, strict=True):
            lines = estimate.lines
            figures = {"noun_mean": lines.mean, "noun_deviation": lines.variance**0.5}
            for letter, slope, intercept in zip("vac", lines.slopes, lines.intercepts, strict=True):
                figures |= {f"w_{letter}0": slope, f"w_{letter}1": intercept}
            for name, figure in figures.items():
                coefficients.setdefault(name, {})[genre] = round(float(figure), 4)
        return {"genres": len(self.genres), "coefficients": coefficients}

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {f"samples {position}": each.samples for position, each in enumerate(self.estimates)}
        sums = np.array([estimate.sums for estimate in self.estimates])
        return {"genres": self.genres, "lineage": self.lineage, "seen": self.seen}, arrays | {"sums": sums}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        estimates = [
            Estimate(sums, Lines.from_sums(sums), arrays[f"samples {position}"])
            for position, sums in enumerate(arrays["sums"])
        ]
        return cls(**header, estimates=estimates)

    def _score(self, profiles: Profiles, row: int, live: Integers) -> Floats:
        return np.array([-self.estimates[genre].lines.cost(profiles.classes[row]) for genre in live])

    def _explain(self, profiles: Profiles, row: int, ranked: Integers) -> list[Share]:
        lines, profile = self.estimates[ranked[0]].lines, profiles.classes[row]
        return shares(CLASSES, profile, np.array([lines.mean, *lines.expected(profile)]))

    def _learn(self, profiles: Profiles, row: int, genre: int) -> None:
        self.estimates[genre] = self.estimates[genre].updated(profiles.classes[row])
