"""The similarity, slowly and obviously. Every store must agree with it."""

import math
from collections import Counter

import pytest


class Reference:
    def __init__(self, articles, analyzer):
        self.analyzer = analyzer
        self.articles = list(articles)
        self.counts = [self.count(article) for article in self.articles]
        self.holders = Counter(term for counts in self.counts for term in counts)
        self.average_length = sum(counts.total() for counts in self.counts) / max(len(self.counts), 1)

    def count(self, article):
        [line] = self.analyzer.analyse([article]).lines()
        return Counter(filter(None, line.split(" ")))

    def idf(self, term):
        total, holding = len(self.articles), self.holders[term]
        return max(math.log((total - holding + 0.5) / (holding + 0.5)), 0.01 if total < 100 else 0)

    def neighbours(self, query, k):
        """The best k as (id, score)."""
        weights = {term: self.idf(term) for term in self.count(query)}
        scored = []
        for article, counts in zip(self.articles, self.counts, strict=True):
            length = counts.total()
            score = sum(
                2 * counts[term] / (counts[term] + length / self.average_length) * weights[term]
                for term in weights.keys() & counts.keys()
            )
            is_itself = (article.id, article.text) == (query.id, query.text)
            if round(score, 6) > 0 and not is_itself:
                scored.append((article.id, round(score, 6)))
        return sorted(scored, key=lambda pair: (-pair[1], pair[0]))[:k]


def neighbours_in(archive, queries, k):
    suggestions = archive.classify(queries, k=k, neighbours=k)
    return [[(neighbour.id, neighbour.score) for neighbour in each.neighbours] for each in suggestions]


def assert_same_neighbours(found, expected):
    assert [[id for id, _ in each] for each in found] == [[id for id, _ in each] for each in expected]
    scores = [score for each in expected for _, score in each]
    assert [score for each in found for _, score in each] == pytest.approx(scores, abs=1e-4)


def assert_exact(archive, articles, queries, k, analyzer):
    reference = Reference(articles, analyzer)
    expected = [reference.neighbours(query, k) for query in queries]
    assert_same_neighbours(neighbours_in(archive, queries, k), expected)
    return expected
