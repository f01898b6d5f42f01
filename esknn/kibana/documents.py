"""The results index: its mapping, and the documents that a suggestion becomes."""

from collections.abc import Mapping
from typing import Any

from xxhash import xxh3_128_hexdigest

from esknn.articles import Article
from esknn.stores.elastic.mappings import SEARCHABLE_ANALYSIS, SEARCHABLE_TEXT
from esknn.suggestions import Neighbour, Suggestion

DEFAULT_RESULTS = "esknn-results"
RESULTS_FORMAT = 1
MARK = "esknn_results"

# Lucene refuses a term of over 32,766 bytes, and a character takes up to four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}


def results_index() -> dict[str, Any]:
    """The request that creates a results index. It needs no plugin."""
    return {
        "settings": {"analysis": SEARCHABLE_ANALYSIS},
        "mappings": {
            "_meta": {MARK: {"format": RESULTS_FORMAT}},
            "dynamic": "strict",
            "properties": {
                "kind": _KEYWORD,
                "id": _KEYWORD,
                "title": SEARCHABLE_TEXT,
                "body": SEARCHABLE_TEXT,
                "date": {"type": "date", "ignore_malformed": True},
                "method": _KEYWORD,
                "status": _KEYWORD,
                "reason": _KEYWORD,
                "categories": _KEYWORD,
                # As a float, 0.7 would fall into the histogram's bar below.
                "score": {"type": "double"},
                "ranking": {"type": "object", "enabled": False},
                "neighbours": {"type": "object", "enabled": False},
                "recorded": {"type": "date"},
                "archive": _KEYWORD,
                "stamp": {"type": "keyword", "index": False, "doc_values": False},
                "neighbour": {
                    "properties": {
                        "rank": {"type": "integer"},
                        "score": {"type": "double"},
                        "id": _KEYWORD,
                        "title": SEARCHABLE_TEXT,
                        "categories": _KEYWORD,
                        "terms": _KEYWORD,
                    }
                },
            },
        },
    }


def suggestion_document(suggestion: Suggestion) -> dict[str, Any]:
    """A line of `classify`'s output, with the best score where a chart can reach it."""
    document = suggestion.to_record()
    del document["suggested"]
    if document["ranking"]:
        document["score"] = document["ranking"][0]["score"]
    return {"kind": "suggestion", **document}


def neighbour_documents(suggestion: Mapping[str, Any]) -> list[dict[str, Any]]:
    """They repeat what a dashboard filters suggestions by, so that one filter serves every panel."""
    repeated = ("id", "title", "date", "method", "status", "categories", "score", "recorded", "archive")
    article = {name: suggestion[name] for name in repeated if name in suggestion}
    return [
        {"kind": "neighbour", **article, "neighbour": {"rank": rank, **neighbour}}
        for rank, neighbour in enumerate(suggestion["neighbours"], 1)
    ]


def neighbour_key(article_id: str, rank: int) -> str:
    """A suggestion's key is its article's id, which may be any text and as long as a key can be."""
    return f"{xxh3_128_hexdigest(article_id.encode())}-{rank}"


def to_suggestion(article: Article, document: Mapping[str, Any]) -> Suggestion:
    ranking = document["ranking"]
    return Suggestion(
        article,
        document["method"],
        document["status"],
        document["categories"],
        [([entry["category"] for entry in ranking], [entry["score"] for entry in ranking])],
        0,
        [Neighbour(**entry | {"categories": tuple(entry["categories"])}) for entry in document["neighbours"]],
    )
