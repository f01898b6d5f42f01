"""The second paper's model made visible: three shares against the noun share, with each genre's lines."""

import numpy as np

from esknn.analyzers.pos import CLASSES
from esknn.compute import Floats
from esknn.evaluation.plots import Series, legend, plot
from esknn.evaluation.results import Evaluation
from esknn.methods.genre import GenreRegression
from esknn.methods.genre.lines import Lines, sums_of

_MOST_DOTS = 300
_WIDTH = 340


def genre_plots(evaluation: Evaluation, shares: Floats) -> str:
    truth = next(iter(evaluation.outcomes.values())).truth
    regression = evaluation.models.get(GenreRegression.name)
    members = truth.to_dense(truth.categories) & shares.any(axis=1, keepdims=True)
    genres = {
        name: shares[rows] for name, rows in zip(truth.categories, members.T, strict=True) if rows.any()
    }
    if isinstance(regression, GenreRegression):
        lines = {name: each.lines for name, each in zip(regression.genres, regression.estimates, strict=True)}
        origin = f"those of {regression.name}, {'after adapting' if evaluation.adapting else 'as trained'}"
    else:
        lines = {name: Lines.from_sums(sums_of(profiles)) for name, profiles in genres.items()}
        origin = "fitted to these articles"
    panels = [
        [
            _series(name, colour, profiles, lines.get(name), position)
            for colour, (name, profiles) in enumerate(genres.items())
        ]
        for position in range(1, len(CLASSES))
    ]
    plots = (
        plot(series, "noun share, %", f"{name} share, %", _WIDTH)
        for name, series in zip(CLASSES[1:], panels, strict=True)
    )
    return (
        f'{legend(panels[0])}<div class="panels">{"".join(plots)}</div>'
        f'<p class="note">A dot is an article, in the colour of its true genre. The lines are {origin}.</p>'
    )


def _series(name: str, colour: int, profiles: Floats, lines: Lines | None, position: int) -> Series:
    ends = np.array([[profiles[:, 0].min()], [profiles[:, 0].max()]])
    line = np.column_stack([ends, lines.expected(ends)[:, position - 1]]) if lines else np.zeros((0, 2))
    dots = profiles[:: -(-len(profiles) // _MOST_DOTS), [0, position]]
    return Series(name, colour, (100 * line).tolist(), (100 * dots).tolist())
