"""The embedded store across many segments, which real archives have only from 21,760 articles on."""

import random
from collections import Counter
from pathlib import Path

import pytest

import esknn
from esknn.analyzers import analyzer_named
from esknn.search import Queries, Searcher, searcher
from esknn.stores.embedded import shelf, writer
from tests.reference import assert_exact

WHITESPACE = analyzer_named("whitespace")


@pytest.fixture
def archive(monkeypatch):
    monkeypatch.setattr(writer, "SEGMENT_SIZE", 64)
    monkeypatch.setattr(shelf, "_SPARE_ROWS", 150)
    monkeypatch.setattr(shelf, "_SPARE_ITEMS", 400)
    with esknn.open("archive") as opened:
        yield opened


def article(chance, id, length):
    words = (f"w{int(chance.paretovariate(0.5))}" for _ in range(chance.randint(1, length)))
    return esknn.Article(id, "", " ".join(words), f"c{chance.randrange(9)}")


@pytest.mark.parametrize("seed", range(3))
def test_search_stays_exact_through_merges_rewrites_and_a_drifting_length(archive, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(searcher, "_POSTINGS_WORTH_THREADS", 0)
    chance, stored = random.Random(seed), {}
    for step in range(25):
        # Later articles are longer, which moves avdl away from the one that older postings were made for.
        some = [
            article(chance, chance.randrange(600), 10 + 3 * step) for _ in range(chance.choice([1, 5, 90]))
        ]
        some = list({one.id: one for one in some}.values())
        archive.index(some, analyzer="whitespace", replace=True)
        stored |= {one.id: one for one in some}
        for id in archive.delete(str(chance.randrange(600)) for _ in range(chance.choice([0, 3, 60]))):
            del stored[id]
        queries = [article(chance, "new", 40), *chance.sample(list(stored.values()), min(len(stored), 2))]
        with esknn.open("archive") as reopened:
            for opened in (archive, reopened):
                assert_exact(opened, stored.values(), queries, 7, WHITESPACE)
                counts = Counter(one.categories[0] for one in stored.values())
                assert opened.store.summary() == (len(stored), counts)


def test_single_additions_leave_few_files(archive):
    chance = random.Random(0)
    for id in range(200):
        archive.index([article(chance, id, 20)], analyzer="whitespace")
    assert len(list(Path("archive/segments").iterdir())) <= 2 * (200 // 32 + 5)


def test_an_error_in_a_long_import_leaves_no_file_behind(archive):
    chance = random.Random(0)
    archive.index([article(chance, "first", 20)], analyzer="whitespace")
    before = set(Path("archive/segments").iterdir())

    def failing():
        yield from (article(chance, id, 400) for id in range(5000))
        raise esknn.InputError("a bad line")

    with pytest.raises(esknn.InputError):
        archive.index(failing())
    assert set(Path("archive/segments").iterdir()) == before
    assert archive.info()["articles"] == 1


def test_search_in_memory_finds_what_the_store_finds(archive, monkeypatch):
    monkeypatch.setattr(searcher, "SEGMENT_SIZE", 100)
    chance = random.Random(0)
    archive.index((article(chance, id, 40) for id in range(450)), analyzer="whitespace")
    articles = [article(chance, "new", 40) for _ in range(30)]
    queries = Queries(articles, archive.store.analyse(articles))
    in_memory = Searcher.over(archive.term_vectors()).search(queries.to_corpus(), 9)
    assert in_memory.rows.tolist() == archive.store.neighbours(queries, 9).rows.tolist()
