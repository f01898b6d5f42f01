"""The `pos` analyzer."""

import random
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sudachipy import Dictionary

import esknn
from esknn.analyzers import analyzer_named
from esknn.analyzers.pos import CLASSES
from tests import genre_texts


def terms(text, analyzer="pos", title=""):
    [line] = analyzer_named(analyzer).analyse([esknn.Article("a", title, text)]).lines()
    return Counter(line.split())


def classes(text):
    return {name: count for name, count in terms(text).items() if name in CLASSES}


def words(counted):
    return sum(count for term, count in counted.items() if term not in CLASSES)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("選挙管理委員会。", {"noun": 4}),
        ("彼が勉強する。", {"noun": 2, "verb": 1}),
        ("科学的だ。", {"noun": 1, "modifier": 1}),
        ("雨のようだ。", {"noun": 1}),
        ("しかし、その山は高くない。", {"noun": 1, "modifier": 3, "connective": 1}),
        ("はい、行かない。", {"verb": 1, "connective": 1}),
    ],
)
def test_tags_fall_into_kabashimas_classes(sentence, expected):
    assert classes(sentence * 2) == {name: 2 * count for name, count in expected.items()}


def test_words_seen_once_have_a_tag_but_no_class():
    assert classes("猫が走った。犬が走る。") == {"verb": 2}
    assert terms("猫が走った。犬が走る。")["名詞-普通名詞-一般"] == 2


def test_particles_and_punctuation_leave_the_classes_unchanged():
    assert (
        classes("「猫」は、走るよ！　猫も……走るね。") == classes("猫 走る 猫 走る") == {"noun": 2, "verb": 2}
    )


def test_tags_tell_auxiliaries_and_inflections_apart():
    assert terms("行きました") == {
        "動詞-非自立可能-連用形": 1,
        "助動詞-マス-連用形": 1,
        "助動詞-タ-終止形": 1,
    }


@pytest.mark.parametrize(("analyzer", "segment"), [("pos", 2000), ("pos:500", 500)])
def test_only_the_segment_is_read(analyzer, segment):
    text = genre_texts.text("story", random.Random(0), 200)
    morphemes = Dictionary(dict="core").tokenizer(mode="A").tokenize(text)
    first = [each for each in morphemes if each.part_of_speech()[0] != "補助記号"][:segment]
    counted = terms(text + "はい、そうです。" * 100_000, analyzer)
    levels = Counter(term.partition("-")[0] for term in counted.elements() if term not in CLASSES)
    assert levels == Counter(each.part_of_speech()[0] for each in first)
    assert counted == terms(text, analyzer)


def test_the_title_is_read_first():
    assert terms("犬", title="走る") == terms("走る\n犬")


def test_width_and_decomposed_kana_do_not_matter():
    text = "ガラスが3枚、どうしても割れず残った。" * 2
    assert (
        terms(unicodedata.normalize("NFD", text))
        == terms(text.replace("ガラス", "ｶﾞﾗｽ").replace("3", "３"))
        == terms(text)
    )


@pytest.mark.parametrize(
    "text", ["㍿" * 50_000, "ﷺ" * 5000, "😀" * 50_000, "あ" * 5000, " " * 100_000], ids=range(5)
)
def test_text_with_no_sentences_is_read_in_pieces(text):
    assert words(terms(text)) <= 2000


@given(st.text())
def test_any_text_is_analysed(text):
    counted = terms(text * 3, "pos:50")
    assert sum(counted[name] for name in CLASSES) <= words(counted) <= 50


def test_the_segment_stays_with_the_archive(location):
    with esknn.open(location) as archive:
        archive.index(genre_texts.articles(6), analyzer="pos", segment=100)
    with esknn.open(location) as archive:
        archive.index(genre_texts.articles(6, seed=1))
        archive.train()
        assert {each.evidence.words for each in archive.classify(genre_texts.articles(3, seed=2))} == {100}
        with pytest.raises(esknn.StoreError, match="pos:100, which cannot change"):
            archive.index(genre_texts.articles(1), analyzer="pos", segment=200)


@pytest.mark.parametrize(("analyzer", "segment"), [("pos", 0), ("pos", 10**9), ("nouns", 500), (None, 500)])
def test_a_segment_that_cannot_be_is_refused(analyzer, segment):
    with esknn.open() as archive, pytest.raises(esknn.EsknnError, match="segment"):
        archive.index(genre_texts.articles(1), analyzer=analyzer, segment=segment)
