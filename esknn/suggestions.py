"""What `classify` gives for each article, and how a ranking and its neighbours become that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice, repeat
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from esknn.articles import Article
from esknn.compute import offsets_of
from esknn.corpus.terms import TITLE_MARK
from esknn.methods import Batch, Ranking
from esknn.methods.evidence import Evidence
from esknn.search.overlap import overlap

SHARED_WORDS = 5
SCORE_DECIMALS = 4
_STATUSES = np.array(["abstain", "review", "accept"], object)
NOTHING_KNOWN = "the archive knows no telling word of this text"


class Ranked(NamedTuple):
    category: str
    score: float


class Neighbour(NamedTuple):
    id: str
    title: str
    categories: tuple[str, ...]
    score: float
    terms: list[str]
    """The shared words that weigh most."""


class Rankings(Protocol):
    def __getitem__(self, row: int, /) -> tuple[Sequence[str], Sequence[float]]:
        """One article's best categories, and their scores."""


class _BatchRankings:
    """Turned into Python objects only if someone looks, which would cost as much as the linear model."""

    def __init__(self, ranking: Ranking, names: NDArray[np.object_], top: int) -> None:
        self._order, self._scores, self._names = ranking.order[:, :top], ranking.scores[:, :top], names

    def __getitem__(self, row: int) -> tuple[Sequence[str], Sequence[float]]:
        names, scores, counts = self._listed
        return names[row][: counts[row]], scores[row][: counts[row]]

    @cached_property
    def _listed(self) -> tuple[list[list[str]], list[list[float]], list[int]]:
        counts = (self._order >= 0).sum(axis=1)
        return self._names[self._order].tolist(), self._scores.round(SCORE_DECIMALS).tolist(), counts.tolist()


@dataclass(slots=True, eq=False, repr=False)
class Suggestion:
    article: Article
    method: str
    status: Literal["review", "accept", "abstain"]
    categories: list[str]
    """The set to assign."""
    _rankings: "Rankings"
    _row: int
    neighbours: list[Neighbour]
    evidence: Evidence | None = None
    """From a genre method, in place of neighbours."""
    _reason: str | None = None
    link: str | None = None
    """To the neighbours in Kibana."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Suggestion) and self.to_record() == other.to_record()

    def __repr__(self) -> str:
        return f"Suggestion(id={self.id!r}, status={self.status!r}, categories={self.categories!r})"

    @property
    def id(self) -> str:
        return self.article.id

    @property
    def ranking(self) -> list[Ranked]:
        return list(map(Ranked, *self._rankings[self._row]))

    @property
    def reason(self) -> str | None:
        """Why the method abstained."""
        if self.status != "abstain":
            return None
        return "the article has no text" if self.article.is_blank else self._reason or NOTHING_KNOWN

    def to_record(self) -> dict[str, Any]:
        """A line of `classify`'s output.

        It holds the text, and the categories twice, so that `index --confirmed` can take it and see an edit.
        """
        ranking = zip(*self._rankings[self._row], strict=True)
        evidence = self.evidence and asdict(self.evidence)
        optional = {"evidence": evidence, "reason": self.reason, "link": self.link, "date": self.article.date}
        return {
            "id": self.id,
            "method": self.method,
            "status": self.status,
            "categories": self.categories,
            "ranking": [{"category": name, "score": score} for name, score in ranking],
            "neighbours": [neighbour._asdict() for neighbour in self.neighbours],
            **{key: value for key, value in optional.items() if value},
            "suggested": list(self.categories),
            "title": self.article.title,
            "body": self.article.body,
        }


def suggest(
    batch: Batch,
    method: str,
    ranking: Ranking,
    top: int,
    evidence: Sequence[list[Neighbour]],
    accept_from: float,
) -> Iterator[Suggestion]:
    # The empty last name is where the padding of -1 points.
    names = np.array([*ranking.categories, ""], object)
    is_assigned = np.arange(ranking.order.shape[1]) < ranking.assigned[:, None]
    assigned, bounds = names[ranking.order[is_assigned]].tolist(), offsets_of(ranking.assigned).tolist()
    is_accepted = False if ranking.confidence is None else ranking.confidence >= accept_from
    statuses = _STATUSES[(ranking.assigned > 0) * (1 + is_accepted)]
    # Column by column, because a loop in Python would take longer than all the rest.
    return map(
        Suggestion,
        batch.queries.articles,
        repeat(method),
        statuses.tolist(),
        map(assigned.__getitem__, map(slice, bounds, bounds[1:])),
        repeat(_BatchRankings(ranking, names, top)),
        range(len(batch)),
        evidence,
        ranking.evidence or repeat(None),
        ranking.reasons or repeat(None),
    )


def gather_evidence(
    batch: Batch, count: int, titles_of: Callable[[Sequence[str]], Mapping[str, str]]
) -> list[list[Neighbour]]:
    """The best `count` neighbours of each article, with their titles and shared words."""
    if not count:
        return [[] for _ in range(len(batch))]
    neighbours = batch.neighbours(count)
    found = neighbours.rows >= 0
    catalog = neighbours.precedents.catalog.take(neighbours.rows[found])
    ids = catalog.ids.to_list()
    titles = titles_of(list(set(ids)))
    # The empty last word is where the padding of -1 points.
    words = np.array(
        [*(term.removeprefix(TITLE_MARK) for term in batch.queries.terms.spellings()), ""], object
    )
    shared = words[overlap(batch.vectors, neighbours, found, SHARED_WORDS).heaviest].tolist()
    flat = map(
        Neighbour,
        ids,
        [titles.get(id, "") for id in ids],
        catalog.labels.to_list(),
        neighbours.scores[found].round(SCORE_DECIMALS).tolist(),
        [list(dict.fromkeys(filter(None, terms))) for terms in shared],
    )
    return [list(islice(flat, size)) for size in found.sum(axis=1).tolist()]
