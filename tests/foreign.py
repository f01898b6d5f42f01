"""An index as a team might have it: its own names and analyzer, three shards, behind an alias."""

from contextlib import closing

from esknn.stores.elastic.index import Action, Index

FIELDS = {"title": "kiji.midashi", "body": "kiji.honbun", "categories": "meta.tags", "date": "meta.hizuke"}
OPTION = ",".join(f"{part}={name}" for part, name in FIELDS.items())

_TEXT = {"type": "text", "analyzer": "cjk"}
_PROPERTIES = {
    "kiji": {"properties": {"midashi": _TEXT, "honbun": _TEXT}},
    "meta": {"properties": {"tags": {"type": "keyword"}, "hizuke": {"type": "date"}}},
}


def create_foreign_index(url, articles, shards=3):
    """`url` names the alias. The index behind it has -1 added to that name."""
    documents = (
        (
            article.id,
            {
                "kiji": {"midashi": article.title, "honbun": article.body},
                "meta": {"tags": list(article.categories), "hizuke": article.date},
            },
        )
        for article in articles
    )
    body = {
        "settings": {"number_of_shards": shards},
        "mappings": {"properties": _PROPERTIES},
        "aliases": {url.rpartition("/")[2]: {}},
    }
    create_index(f"{url}-1", body, documents)


def create_index(url, body, documents, **options):
    """`documents` are pairs of an id and a source."""
    with closing(Index.at(url)) as index:
        index.create(body)
        index.bulk(Action.of("index", id, source, **options) for id, source in documents)
        index.refresh()


def state_of(url):
    """Settings, mapping, and every document with its version."""
    with closing(Index.at(url)) as index:
        index.refresh()
        documents = [hit for page in index.scan({"seq_no_primary_term": True}) for hit in page]
        return index.request("GET"), {hit["_id"]: (hit["_seq_no"], hit["_source"]) for hit in documents}
