"""The indices that esknn creates. `python -m scripts.es_config` writes them to es_config/ as JSON."""

from esknn.stores.base import Identity
from esknn.stores.elastic.connection import Json

FORMAT = 1
TERMS = "terms"
# The `meta` of this field holds the archive's identity. Unlike the mapping's `_meta`, it can be had with the
# read privilege, and unlike a document it is there from the moment that the index is.
REVISION = "revision"

_SIMILARITY = {"esknn": {"type": "BM25", "k1": 1, "b": 1}}


def _characters(last_filter: str) -> Json:
    return {"type": "custom", "tokenizer": "standard", "filter": ["cjk_width", "lowercase", last_filter]}


# Japanese as people search it in Kibana, with no plugin.
SEARCHABLE_ANALYSIS: Json = {
    "filter": {"characters_and_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
    "analyzer": {
        "characters_and_pairs": _characters("characters_and_pairs"),
        "pairs": _characters("cjk_bigram"),
    },
}
# Queries use pairs alone, so that 地震 does not find every 地.
# A phrase, though, must count its positions as the index does.
SEARCHABLE_TEXT = {
    "type": "text",
    "analyzer": "characters_and_pairs",
    "search_analyzer": "pairs",
    "search_quote_analyzer": "characters_and_pairs",
}

_NO_HIRAGANA_WORDS = {
    "blank_hiragana": {"type": "pattern_replace", "pattern": "^[\\p{IsHiragana}ー]+$", "replacement": ""},
    "drop_empty": {"type": "length", "min": 1},
}
# Kuromoji has no list of tags to keep, and matches only whole tags. These are all of IPADIC's but the nouns.
_KUROMOJI_STOP_TAGS = """
    助詞-格助詞-一般 助詞-格助詞-引用 助詞-格助詞-連語 助詞-係助詞 助詞-副助詞 助詞-接続助詞 助詞-終助詞
    助詞-並立助詞 助詞-間投助詞 助詞-連体化 助詞-副詞化 助詞-特殊 助詞-副助詞／並立助詞／終助詞 助動詞
    動詞-自立 動詞-非自立 動詞-接尾 形容詞-自立 形容詞-非自立 形容詞-接尾 副詞-一般 副詞-助詞類接続 連体詞
    接続詞 感動詞 接頭詞-名詞接続 接頭詞-動詞接続 接頭詞-形容詞接続 接頭詞-数接続 記号-一般 記号-句点
    記号-読点 記号-空白 記号-括弧開 記号-括弧閉 記号-アルファベット フィラー その他-間投 非言語音 名詞-数
    名詞-代名詞-一般 名詞-非自立-一般 名詞-非自立-副詞可能
"""
_SUDACHI_STOP_TAGS = """
    助詞 助動詞 動詞 形容詞 形状詞 副詞 連体詞 接続詞 感動詞 代名詞 接頭辞 接尾辞 記号 補助記号 空白 名詞,数詞
"""

SERVER_ANALYSES: dict[str, Json] = {
    "server:cjk": {"analyzer": {"japanese": _characters("cjk_bigram")}},
    "server:kuromoji": {
        # The default mode gives a compound and also its parts, which would count them twice.
        "tokenizer": {"words": {"type": "kuromoji_tokenizer", "mode": "normal"}},
        "filter": {
            "nouns": {"type": "kuromoji_part_of_speech", "stoptags": _KUROMOJI_STOP_TAGS.split()},
            **_NO_HIRAGANA_WORDS,
        },
        "analyzer": {
            "japanese": {
                "type": "custom",
                "char_filter": ["icu_normalizer"],
                "tokenizer": "words",
                "filter": ["nouns", *_NO_HIRAGANA_WORDS, "lowercase"],
            }
        },
    },
    "server:sudachi": {
        "tokenizer": {"words": {"type": "sudachi_tokenizer", "split_mode": "C"}},
        "filter": {
            "nouns": {"type": "sudachi_part_of_speech", "stoptags": _SUDACHI_STOP_TAGS.split()},
            **_NO_HIRAGANA_WORDS,
        },
        "analyzer": {
            "japanese": {
                "type": "custom",
                "tokenizer": "words",
                "filter": ["nouns", "sudachi_normalizedform", *_NO_HIRAGANA_WORDS, "lowercase"],
            }
        },
    },
}
PLUGINS = {
    "server:kuromoji": "the plugins analysis-kuromoji and analysis-icu",
    "server:sudachi": "the plugin analysis-sudachi and a Sudachi dictionary",
}


def index_body(analyzer: str) -> Json:
    """Settings and mappings. Every analyzer of esknn's own gets the same."""
    if analyzer in SERVER_ANALYSES:
        analysis = SERVER_ANALYSES[analyzer]
        text = {"type": "text", "analyzer": "japanese", "similarity": "esknn"}
        analysed: Json = {"title": text, "body": text, "vote": _unsearchable("double")}
    else:
        # The whitespace tokenizer would also split at characters that a term may hold.
        terms = {"terms": {"type": "custom", "tokenizer": "spaces"}}
        analysis = SEARCHABLE_ANALYSIS | {
            "tokenizer": {"spaces": {"type": "char_group", "tokenize_on_chars": ["\\u0020"]}},
            "analyzer": SEARCHABLE_ANALYSIS["analyzer"] | terms,
        }
        analysed = {
            "title": SEARCHABLE_TEXT,
            "body": SEARCHABLE_TEXT,
            TERMS: {"type": "text", "analyzer": "terms", "similarity": "esknn", "index_options": "freqs"},
            "length": {"type": "integer"},
            "checksum": _unsearchable("integer"),
            "fingerprint": _unsearchable("keyword") | {"doc_values": False},
        }
    properties = {
        **analysed,
        "categories": {"type": "keyword"},
        "date": {"type": "date", "ignore_malformed": True},
        "confirmed": {
            "type": "object",
            "properties": {"at": {"type": "date", "ignore_malformed": True}, "previous": {"type": "keyword"}},
        },
        "added": {"type": "long"},
        REVISION: {"type": "long"},
    }
    return {
        "settings": {
            "similarity": _SIMILARITY,
            "analysis": analysis,
            "query": {"default_field": ["title", "body", "categories"]},
        },
        "mappings": {"dynamic": "false", "properties": properties},
    }


def identity_mapping(identity: Identity) -> Json:
    meta = {"esknn": str(FORMAT), "archive": identity.archive, "analyzer": identity.analyzer}
    if identity.dictionary:
        meta["dictionary"] = identity.dictionary
    return {REVISION: {"type": "long", "meta": meta}}


def identity_meta(capabilities: Json) -> dict[str, str]:
    """What `identity_mapping` stored, from a reply of `_field_caps`. Empty for a foreign index."""
    meta = capabilities["fields"].get(REVISION, {}).get("long", {}).get("meta", {})
    is_own = "esknn" in meta and len(capabilities["indices"]) == 1
    return {key: values[0] for key, values in meta.items()} if is_own else {}


def _unsearchable(kind: str) -> Json:
    return {"type": kind, "index": False}
