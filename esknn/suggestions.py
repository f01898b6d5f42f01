"""What `classify` gives for each article, and how a ranking and its neighbours become that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice, repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from esknn.articles import Article
from esknn.corpus.terms import TITLE_MARK
from esknn.methods import Batch, Ranking
from esknn.methods.evidence import Evidence
from esknn.search.overlap import overlap

SHARED_WORDS = 5
SCORE_DECIMALS = 4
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


@dataclass(slots=True)
class Suggestion:
    article: Article
    method: str
    status: Literal["review", "accept", "abstain"]
    categories: list[str]
    """The set to assign."""
    _names: list[str]
    _scores: list[float]
    neighbours: list[Neighbour]
    evidence: Evidence | None = None
    """From a genre method, in place of neighbours."""
    _reason: str | None = None
    link: str | None = None
    """To the neighbours in Kibana."""

    @property
    def id(self) -> str:
        return self.article.id

    @property
    def ranking(self) -> list[Ranked]:
        return list(map(Ranked, self._names, self._scores))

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
        ranking = zip(self._names, self._scores, strict=True)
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
    names = np.array([*ranking.categories, ""], object)[ranking.order].tolist()
    scores = ranking.scores[:, :top].round(SCORE_DECIMALS).tolist()
    shown = np.minimum((ranking.order >= 0).sum(axis=1), top).tolist()
    accepted = repeat(False) if ranking.confidence is None else (ranking.confidence >= accept_from).tolist()
    rows = zip(
        batch.queries.articles,
        names,
        scores,
        shown,
        ranking.assigned.tolist(),
        accepted,
        evidence,
        ranking.evidence or repeat(None),
        ranking.reasons or repeat(None),
        strict=False,
    )
    for article, best, best_scores, count, assigned, is_accepted, neighbours, shares, reason in rows:
        yield Suggestion(
            article,
            method,
            "abstain" if not assigned else "accept" if is_accepted else "review",
            best[:assigned],
            best[:count],
            best_scores[:count],
            neighbours,
            shares,
            reason,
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
