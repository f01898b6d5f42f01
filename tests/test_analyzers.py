import pytest

from esknn import Article
from esknn.analyzers import analyzer_named


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("extended", "ⓣ東京 ⓣの ⓣ地震 きのう ai が 警報 を 出し た"),
        ("nouns", "東京 地震 ai 警報"),
        ("bigram", "東京 京の の地 地震 きの のう ai が警 警報 報を を出 出し した"),
        ("whitespace", "東京の地震 きのう、ＡＩが警報を出した。"),
    ],
)
def test_terms(name, terms):
    article = Article(title="東京の地震", body="きのう、ＡＩが警報を出した。")
    assert analyzer_named(name).analyse([article]).lines() == [terms]


def test_a_title_alone_can_match_bodies_too():
    assert analyzer_named("extended").analyse([Article(title="地震")]).lines() == ["ⓣ地震 地震"]
