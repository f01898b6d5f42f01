"""Approximate neighbours from `more_like_this`, which works on any text field."""

import orjson
from elasticsearch.dsl import query as dsl

from esknn.methods.knn import DEFAULT_K
from esknn.search import Neighbours, Queries
from esknn.stores.elastic.analysis import Analysis
from esknn.stores.elastic.candidates import Candidates
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.mappings import TERMS

TEMPLATE_ID = "esknn-neighbours"

# For each field. Bigrams say less than words, so it takes more of them.
_QUERY_TERMS = 250
_OWN_QUERY_TERMS = 40


def more_like_this(field: str, text: str, terms: int) -> dsl.Query:
    """Every parameter is set, because the defaults find nothing for a short text or in a small index."""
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
    )


def similar_neighbours(analysis: Analysis, queries: Queries, k: int) -> Neighbours:
    """The engine proposes, and the formula orders."""
    counts = analysis.count(queries.terms.spellings())
    options = {"size": 2 * k + 8, "track_total_hits": False, **analysis.view.fetching(analysis.source)}
    bodies = [{"query": _query(analysis, text), **options} for text in analysis.texts(queries)]
    candidates = Candidates(analysis, queries)
    for query, reply in enumerate(analysis.view.index.search_many(bodies)):
        candidates.add(query, reply["hits"]["hits"])
    return candidates.best(counts, k)


def search_template() -> Json:
    """Neighbours and their votes in one request, for an index with a server analyzer."""
    votes = {
        "terms": {"field": "categories", "size": 10, "shard_size": 1000, "order": {"votes": "desc"}},
        "aggregations": {"votes": {"sum": {"field": "vote"}}},
    }
    body = {
        "size": "K",
        "track_total_hits": False,
        "_source": {"includes": ["title", "categories", "date"]},
        "query": dsl.Bool(
            should=[more_like_this(field, "{{text}}", _QUERY_TERMS) for field in ("title", "body")]
        ).to_dict(),
        "aggregations": {
            "neighbours": {"sampler": {"shard_size": "K"}, "aggregations": {"categories": votes}}
        },
    }
    source = orjson.dumps(body).decode().replace('"K"', "{{k}}{{^k}}" + str(DEFAULT_K) + "{{/k}} ")
    return {"script": {"lang": "mustache", "source": source}}


def _query(analysis: Analysis, text: str) -> Json:
    # One for each field, because given several it looks for a text in the first alone.
    should = [
        more_like_this(field, text, _OWN_QUERY_TERMS if field == TERMS else _QUERY_TERMS).to_dict()
        for field in analysis.searched
    ]
    return {"bool": {"should": should, "minimum_should_match": 1, "filter": analysis.view.conditions}}
