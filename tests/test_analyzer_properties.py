"""Every analyzer takes any text, of any length, from any thread and in any locale."""

import os
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from esknn import Article
from esknn.analyzers import analyzer_named
from esknn.analyzers.base import MAX_TERM_LENGTH

FOLDING = ["extended", "nouns", "bigram"]
ALL = [*FOLDING, "whitespace"]

_PIECES = st.sampled_from(
    [*"。、 \n\r\0\u3000\u200d\u3099\ufe0f㍿ﾞ👩🏽", "東京", "ﾏﾗｿﾝ", "ＡＩ", "が降る", "1.5"]
)
_TEXTS = st.lists(_PIECES | st.characters(codec="utf-8"), max_size=12).map("".join)


def terms(name, *articles):
    return [line.split() for line in analyzer_named(name).analyse(articles).lines()]


def words(name, text):
    return terms(name, Article(body=text))[0]


@pytest.mark.parametrize("name", ALL)
@given(st.lists(st.builds(Article, st.none(), _TEXTS, _TEXTS), min_size=1, max_size=4))
def test_an_articles_terms_do_not_depend_on_its_batch(name, articles):
    assert terms(name, *articles) == [terms(name, article)[0] for article in articles]


@pytest.mark.parametrize("name", FOLDING)
@settings(max_examples=30)
@given(data=st.data())
def test_composed_and_decomposed_text_give_the_same_terms(name, sample, data):
    body = data.draw(st.sampled_from(sample)).body
    assert words(name, unicodedata.normalize("NFD", body)) == words(name, body)


@pytest.mark.parametrize("name", FOLDING)
def test_width_and_case_change_nothing(name):
    assert words(name, "ｽﾎﾟｰﾂｼﾞﾑでＡＩが２０２６年に") == words(name, "スポーツジムでaiが2026年に") != []


@pytest.mark.parametrize("name", FOLDING)
def test_a_long_text_is_analysed_whole(name):
    sentence = "東京で大雨が降り、新幹線が止まった。"
    assert words(name, sentence * 10_000) == words(name, sentence) * 10_000


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    "run",
    ["㍿" * 6000, "ﷺ" * 6000, "😀" * 50_000, "👩‍🎨" * 10_000, "ｱ" * 30_000, "a" * 70_000],
    ids=lambda run: ascii(run[0]),
)
def test_a_huge_run_gives_bounded_terms_and_loses_nothing_after_it(name, run):
    found = words(name, f"{run} 大雨")
    assert found[-1] == "大雨"
    assert max(map(len, found)) <= MAX_TERM_LENGTH


@pytest.mark.parametrize("name", [*ALL, "pos"])
def test_many_threads_share_one_analyzer(name, sample):
    analyzer = analyzer_named(name)
    batches = [sample[start::16] for start in range(16)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda batch: analyzer.analyse(batch).lines(), batches))
    assert together == [analyzer.analyse(batch).lines() for batch in batches]


def test_the_locale_changes_no_term():
    text = "ｽﾎﾟｰﾂのİstanbul大会でＩＴ企業が優勝"
    code = (
        "from esknn import Article; from esknn.analyzers import analyzer_named; "
        f"articles = [Article(body={text!a})]; "
        f"print(ascii([analyzer_named(n).analyse(articles).lines()[0].split() for n in {ALL}]))"
    )
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | ascii_locale, text=True)
    assert said.strip() == ascii([words(name, text) for name in ALL])
