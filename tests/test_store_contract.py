"""What every store promises. The reading half also runs on indices that the server analyses."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import esknn
from esknn import Article, Confirmation
from esknn.analyzers import analyzer_named
from tests.foreign import FIELDS, create_foreign_index
from tests.reference import assert_exact, neighbours_in

WHITESPACE = analyzer_named("whitespace")


def put(archive, articles, expected=None, analyzer=None):
    with archive.store.writing(analyzer):
        archive.store.put(archive.store.prepare(articles), expected)


def words(random, count, vocabulary):
    """A few common words and many rare ones."""
    return " ".join(f"w{int(vocabulary * random.random() ** 3)}" for _ in range(count))


@pytest.fixture(params=["embedded", "elasticsearch", "three shards"])
def exact(request, tmp_path):
    """An archive yet to be created, in each store that promises the formula."""
    location = tmp_path / "archive" if request.param == "embedded" else request.getfixturevalue("index_url")
    with esknn.open(location, shards=3 if request.param == "three shards" else None) as archive:
        yield archive


@pytest.fixture(params=["embedded", "elasticsearch", "server:cjk"])
def writable(request, tmp_path, sample):
    """An archive of the first 20 sample articles."""
    location = tmp_path / "archive" if request.param == "embedded" else request.getfixturevalue("index_url")
    with esknn.open(location) as archive:
        archive.index(sample[:20], analyzer="server:cjk" if request.param == "server:cjk" else "bigram")
        yield archive


@pytest.fixture(params=["embedded", "elasticsearch", "mlt", "server:cjk", "foreign"])
def readable(request, tmp_path, sample):
    """An archive of the whole sample."""
    kind = request.param
    location = tmp_path / "archive" if kind == "embedded" else request.getfixturevalue("index_url")
    options = {"mlt": {"retrieval": "mlt"}, "foreign": {"fields": FIELDS}}.get(kind, {})
    with esknn.open(location, **options) as archive:
        if kind == "foreign":
            create_foreign_index(location, sample)
        else:
            archive.index(sample, analyzer=kind if kind == "server:cjk" else "bigram")
        yield archive


class TestReading:
    def test_articles_come_back_as_they_went_in(self, readable, sample):
        store, by_id = readable.store, {article.id: article for article in sample}
        assert {article.id: article for article in readable.export()} == by_id
        first = sample[0]
        assert {id: found.article for id, found in store.get([first.id, "none"]).items()} == {first.id: first}
        assert store.titles([first.id, "none"]) == {first.id: first.title}
        assert store.get([]) == {}

        names = [name for article in sample for name in article.categories]
        assert store.summary() == (len(sample), {name: names.count(name) for name in names})
        assert store.changes_since(store.mark()) == 0
        assert store.renames() == []

    def test_a_scan_gives_the_vectors_that_analysis_gives(self, readable, sample):
        by_id, seen = {article.id: article for article in sample}, []
        for corpus, texts in readable.store.scan(with_texts=True):
            articles = [by_id[id] for id in corpus.catalog.ids.to_list()]
            expected = readable.store.analyse(articles).vectors
            assert (corpus.vectors.over(expected.keys).to_scipy() != expected.to_scipy()).nnz == 0
            assert corpus.vectors.lengths().tolist() == expected.lengths().tolist()
            assert corpus.catalog.labels.to_list() == [article.categories for article in articles]
            assert corpus.catalog.fingerprints.tolist() == [article.fingerprint for article in articles]
            assert texts == [article.text for article in articles]
            seen += articles
        assert len(seen) == len(sample)

    def test_neighbours(self, readable, sample):
        article = sample[7]
        queries = [
            article,
            replace(article, id="copy"),
            Article(title=article.title),
            Article(body=article.body),
            Article(body="zzzq qqqz"),
            Article(id="blank"),
        ]
        itself, copy, title_only, body_only, unknown, blank = neighbours_in(readable, queries, 5)
        assert len(itself) == 5
        assert article.id not in dict(itself)
        assert copy[0][0] == title_only[0][0] == body_only[0][0] == article.id
        assert [score for _, score in copy] == sorted(dict(copy).values(), reverse=True)
        assert unknown == blank == []

    def test_many_threads_get_the_same_answer(self, readable, new_articles):
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda _: neighbours_in(readable, new_articles[:3], 5), range(4)))
        assert answers == [neighbours_in(readable, new_articles[:3], 5)] * 4


class TestWriting:
    def test_reading_creates_nothing(self, location):
        with esknn.open(location) as archive:
            for read in (archive.info, lambda: list(archive.classify("雨")), lambda: archive.delete("a")):
                with pytest.raises(esknn.StoreError, match="There is no archive"):
                    read()
            assert not archive.store.exists()

    def test_odd_values_survive(self, writable):
        history = ({"title": "前", "confirmed": None}, {"title": 1, "a.b": {"": []}})
        odd = [
            Article("a/b?c#d,e", "題", "本文\n\t\x00😀", ["b c", "A.b", "12"], "2026-01-31T09:00:00+09:00"),
            Article("あ" * 170, "", "長い番号", ["_id"], "0001-01-01"),
            Article(
                "_all", "題だけ", "", ["x"], None, Confirmation("2026-02-01T00:00:00+00:00", ("y",), history)
            ),
        ]
        put(writable, odd)
        stored = writable.store.get([article.id for article in odd])
        assert [stored[article.id].article for article in odd] == odd
        assert all(article in list(writable.export()) for article in odd)

    def test_a_write_can_depend_on_the_version(self, writable, sample):
        store, article = writable.store, sample[0]
        version = store.get([article.id])[article.id].version
        edited = replace(article, categories=["編集"])
        put(writable, [edited], {article.id: version})
        for stale in (version, None):
            with pytest.raises(esknn.ConflictError):
                put(writable, [article], {article.id: stale})
        current = store.get([article.id])[article.id]
        assert current.article == edited

        writable.delete(article.id)
        with pytest.raises(esknn.ConflictError):
            put(writable, [article], {article.id: current.version})
        put(writable, [article], {article.id: None})
        with pytest.raises(esknn.ConflictError):
            put(writable, [edited], {article.id: version})

    def test_a_block_reads_its_own_writes(self, writable, sample):
        store, new = writable.store, sample[30]
        with store.writing():
            store.put(store.prepare([new]))
            assert store.get([new.id])[new.id].article == new
            assert store.delete([new.id, "none", new.id, ""]) == [new.id]
            assert store.get([new.id]) == {}

    def test_changes_are_counted_and_seen_at_once(self, writable, sample):
        store, mark = writable.store, writable.store.mark()
        assert neighbours_in(writable, [Article(body="麒麟と駱駝")], 1) == [[]]
        put(writable, [replace(sample[0], body="麒麟と駱駝", categories=["動物"]), sample[30]])
        assert writable.delete([sample[1].id, "none"]) == [sample[1].id]

        assert store.changes_since(mark) == 3
        assert store.changes_since(store.mark()) == 0
        assert (store.summary().articles, store.summary().categories["動物"]) == (20, 1)
        [[(nearest, _)]] = neighbours_in(writable, [Article(body="麒麟と駱駝")], 1)
        assert nearest == sample[0].id

    def test_renames_are_kept_apart_from_articles(self, writable):
        store, before = writable.store, list(writable.export())
        for old, new in [("a", "b"), ("b", "c")]:
            with store.writing():
                store.record_rename(old, new)
        assert writable.delete(" renames") == []
        assert store.renames() == [("a", "b"), ("b", "c")]
        assert list(writable.export()) == before
        assert store.summary().articles == len(writable.term_vectors()) == len(before)

    def test_the_analyzer_is_fixed(self, writable, sample):
        with pytest.raises(esknn.StoreError, match="cannot change"):
            writable.index(sample, analyzer="nouns")
        assert writable.info()["articles"] == 20

    def test_a_new_dictionary_needs_a_rebuild(self, location, sample, new_articles, monkeypatch):
        analyzer = analyzer_named("bigram")
        monkeypatch.setattr(type(analyzer), "dictionary_version", lambda self: "1")
        with esknn.open(location) as archive:
            archive.index(sample, analyzer="bigram")
            with archive.store.writing():
                archive.store.record_rename("a", "b")
            mark = archive.store.mark()

        monkeypatch.setattr(type(analyzer), "dictionary_version", lambda self: "2")
        monkeypatch.setattr(type(analyzer), "marks_titles", True)
        with esknn.open(location) as archive:
            with pytest.raises(esknn.StoreError, match="esknn rebuild"):
                list(archive.classify("雨"))
            archive.rebuild()
            assert_exact(archive, sample, new_articles, 5, analyzer)
            assert (archive.store.renames(), archive.store.changes_since(mark)) == ([("a", "b")], 0)


class TestTheFormula:
    def test_the_sample(self, exact, sample, new_articles):
        exact.index(sample)
        assert_exact(exact, sample, new_articles + sample[:5], 19, analyzer_named("extended"))

    @pytest.mark.parametrize(("corpus", "analyzer"), [("jser", "extended"), ("livedoor", "bigram")])
    def test_real_articles(self, exact, data, corpus, analyzer):
        articles = list(islice(esknn.read(data / corpus / "train.jsonl.gz"), 600))
        exact.index(articles, analyzer=analyzer)
        queries = list(islice(esknn.read(data / corpus / "test.jsonl.gz"), 20))
        assert_exact(exact, articles, queries, 43, analyzer_named(analyzer))

    def test_four_articles_and_a_larger_k(self, exact):
        texts = ["雨 傘", "雨 傘 風", "雨 雪", "株 円"]
        articles = [Article(number, "", text, ["c"]) for number, text in enumerate(texts)]
        exact.index(articles, analyzer="whitespace")
        [found] = assert_exact(exact, articles, [Article(body="雨 傘")], 19, WHITESPACE)
        assert [id for id, _ in found] == ["0", "1", "2"]

    def test_more_terms_than_a_query_may_have_clauses(self, exact):
        chance = random.Random(1)
        articles = [Article(n, "", words(chance, chance.randrange(20, 400), 9000), ["c"]) for n in range(300)]
        articles.append(Article("long", "", words(chance, 9000, 9000), ["c"]))
        exact.index(articles, analyzer="whitespace")
        queries = [articles[-1], Article(body=words(chance, 6000, 9000))]
        assert all(len(set(query.body.split())) > 2 * 1024 for query in queries)
        assert_exact(exact, articles, queries, 10, WHITESPACE)

    def test_ties_break_by_id_however_many_there_are(self, exact):
        numbers = random.Random(2).sample(range(3000), 3000)
        articles = [Article(n, "", "同じ 文" if n % 5 < 2 else "別 の 文", ["c"]) for n in numbers]
        exact.index(articles, analyzer="whitespace")
        assert_exact(exact, articles, [Article(body="同じ")], 7, WHITESPACE)

    def test_odd_terms(self, exact):
        terms = ["a.b", "a:b", "*", "\\", '"', "😀" * 500, "x" * 300, "\u200b", "\x00", "\ufeffa", "A", "a"]
        articles = [Article(number, "", f"{term} 語", ["c"]) for number, term in enumerate(terms)]
        exact.index(articles, analyzer="whitespace")
        assert_exact(exact, articles, [Article(body=f"{term} 語") for term in terms], 3, WHITESPACE)

    def test_deleted_articles_leave_no_trace_in_the_scores(self, exact):
        """The engine's own average length and frequencies end up far from the live ones."""
        chance = random.Random(3)
        articles = [Article(n, "", words(chance, chance.randrange(45, 200), 500), ["c"]) for n in range(400)]
        queries = [Article(body=words(chance, 40, 500)) for _ in range(20)]
        exact.index(articles, analyzer="whitespace")
        for length in (2, 900):
            passing = [Article(f"x{n}", "", words(chance, length, 50), ["c"]) for n in range(60)]
            put(exact, passing + articles[::2])
            assert_exact(exact, articles + passing, queries, 5, WHITESPACE)
            exact.delete([article.id for article in passing])
            assert_exact(exact, articles, queries, 5, WHITESPACE)

    def test_any_sequence_of_adds_replacements_and_deletes(self, exact):
        """The examples build on each other, and cross the size at which the floor of idf changes."""
        live = {}
        exact.index([], analyzer="whitespace")
        step = st.tuples(st.booleans(), st.integers(0, 150), st.integers(1, 150), st.integers(0, 2**32))

        @settings(max_examples=12)
        @given(st.lists(step, min_size=1, max_size=3), st.integers(1, 12))
        def check(steps, k):
            for is_delete, first, count, seed in steps:
                chance, ids = random.Random(seed), [str(n % 170) for n in range(first, first + count)]
                if is_delete:
                    assert exact.delete(ids) == [id for id in ids if live.pop(id, None)]
                else:
                    lengths = [chance.choice([0, 1, 3, 30, 70, 150]) for _ in ids]
                    new = [
                        Article(id, "", words(chance, n, 200), ["c"])
                        for id, n in zip(ids, lengths, strict=True)
                    ]
                    put(exact, new)
                    live.update(zip(ids, new, strict=True))
                queries = [Article(body=words(chance, n, 200)) for n in (1, 8, 60)] + list(live.values())[:2]
                assert_exact(exact, live.values(), queries, k, WHITESPACE)
            assert exact.store.summary().articles == len(live)

        check()
