"""Approximate neighbours from `more_like_this`, which works on any text field."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import orjson

from esknn.corpus import TermVectors
from esknn.methods.knn import DEFAULT_K
from esknn.search import Neighbours, Queries
from esknn.stores.elastic.analysis import Analysis
from esknn.stores.elastic.candidates import Candidates
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.mappings import TERMS
from esknn.stores.elastic.statistics import Counts

TEMPLATE_ID = "esknn-neighbours"

# Bigrams, which most Japanese indices hold, say less than words, so it takes more of them.
_QUERY_TERMS = 400
_OWN_QUERY_TERMS = 40
_TITLE_QUERY_TERMS = 30
_UNSEEN_WEIGHT = 1e-6


def more_like_this(field: str, text: str, terms: int, analyzer: str) -> Json:
    """Every parameter is set, because the defaults find nothing for a short text or in a small index."""
    from elasticsearch.dsl import query as dsl

    return dsl.MoreLikeThis(
        fields=[field],
        like=[text],
        max_query_terms=terms,
        min_term_freq=1,
        min_doc_freq=1,
        max_doc_freq=2**31 - 1,
        min_word_length=0,
        max_word_length=0,
        minimum_should_match="1",
        boost_terms=0,
        include=True,
        fail_on_unsupported_field=True,
        analyzer=analyzer,
    ).to_dict()


def similar_neighbours(analysis: Analysis, queries: Queries, k: int) -> Neighbours:
    """The engine proposes, and the formula orders."""
    terms = queries.terms.spellings()
    counts = analysis.count(terms)
    options = {"size": 2 * k + 8, "track_total_hits": False, **analysis.view.fetching(analysis.source)}
    ranked = _weightiest(queries.terms.vectors, terms, counts)
    bodies = [{"query": _query(analysis, best), **options} for best in ranked]
    candidates = Candidates(analysis, queries)
    for query, reply in enumerate(analysis.view.index.search_many(bodies)):
        candidates.add(query, reply["hits"]["hits"])
    return candidates.best(counts, k)


def search_template() -> Json:
    """Neighbours and their votes in one request, for an index with a server analyzer."""
    should = [more_like_this(field, "{{text}}", _QUERY_TERMS, "japanese") for field in ("title", "body")]
    votes = {
        "terms": {"field": "categories", "size": 10, "shard_size": 1000, "order": {"votes": "desc"}},
        "aggregations": {"votes": {"sum": {"field": "vote"}}},
    }
    body = {
        "size": "K",
        "track_total_hits": False,
        "_source": {"includes": ["title", "categories", "date"]},
        "query": {"bool": {"should": should}},
        "aggregations": {
            "neighbours": {"sampler": {"shard_size": "K"}, "aggregations": {"categories": votes}}
        },
    }
    source = orjson.dumps(body).decode().replace('"K"', "{{k}}{{^k}}" + str(DEFAULT_K) + "{{/k}} ")
    return {"script": {"lang": "mustache", "source": source}}


def _weightiest(vectors: TermVectors, terms: Sequence[str], counts: Counts) -> Iterator[list[str]]:
    """Each query's terms by tf·idf. Left to choose, every shard would look up every term, twice."""
    idf = counts.weights()
    # A term that was not seen comes last, but may be in a shard that was not counted.
    weights = np.where(counts.frequencies > 0, idf, _UNSEEN_WEIGHT)[vectors.columns] * vectors.counts
    for start, stop in pairwise(vectors.offsets.tolist()):
        order = start + np.argsort(-weights[start:stop], kind="stable")[:_QUERY_TERMS]
        yield [terms[column] for column in vectors.columns[order[weights[order] > 0]].tolist()]


def _query(analysis: Analysis, terms: Sequence[str]) -> Json:
    if not terms:
        return {"match_none": {}}
    limits = {analysis.view.text_fields.get("title"): _TITLE_QUERY_TERMS, TERMS: _OWN_QUERY_TERMS}
    should = []
    # One for each field, because given several it looks for a text in the first alone.
    for field in analysis.searched:
        limit = limits.get(field, _QUERY_TERMS)
        should.append(more_like_this(field, " ".join(terms[:limit]), limit, analyzer="whitespace"))
    return analysis.view.scored_by(should)
