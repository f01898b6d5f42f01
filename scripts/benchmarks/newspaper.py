"""Generated articles, as many and as long as those of the paper's large experiment.

Words are the nouns of `livedoor`, drawn with their real frequencies. Each category favours some of them, so
that there is something to learn. Articles are drawn independently, so none is a near-copy of another.
"""

import datetime
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import orjson

import esknn
from esknn.analyzers import analyzer_named
from esknn.files import replacing
from scripts.benchmarks.harness import archive_of, corpus_file, work_folder

ARTICLES = 913_118
QUERIES = 181_863
CATEGORIES = 75
ANALYZER = "whitespace"

_MEAN_DRAWS = 114
_TOPICAL_SHARE = 0.08
_TOPICAL_WORDS = 600
_REPEATED_SHARE = 0.4
_TITLE_WORDS = 6
# Flattens word counts a little, so that a query touches about 5 million postings.
_FLATTENING = 0.985
_FIRST_DAY = datetime.date(1991, 1, 1)


def file(count: int = ARTICLES, categories: int = CATEGORIES) -> Path:
    """The archive's articles as JSON Lines."""
    folder = "newspaper" if (count, categories) == (ARTICLES, CATEGORIES) else f"news-{count}-{categories}"
    return _written(work_folder() / folder / "train.jsonl", _generate("n", count, categories, seed=1))


def query_file(count: int = QUERIES, categories: int = CATEGORIES) -> Path:
    path = work_folder() / "newspaper" / f"test-{count}-{categories}.jsonl"
    return _written(path, _generate("q", count, categories, seed=2))


def archive() -> Path:
    return archive_of(file(), ANALYZER)


def queries(count: int) -> list[esknn.Article]:
    """Labelled articles that are not in the archive."""
    return list(esknn.read(query_file(count)))


def _written(path: Path, records: Iterator[dict[str, object]]) -> Path:
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as stream:
            stream.writelines(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return path


@cache
def _vocabulary() -> tuple[np.ndarray, np.ndarray]:
    """The words, commonest first, and an urn that holds each one's number in proportion to its frequency."""
    lines = analyzer_named("nouns").analyse(list(esknn.read(corpus_file("livedoor", "train")))).lines()
    words, counts = zip(*Counter(word for line in lines for word in line.split()).most_common(), strict=True)
    copies = np.rint(4 * np.array(counts) ** _FLATTENING).astype(int)
    return np.array(words, object), np.repeat(np.arange(len(words), dtype=np.int32), copies)


def _generate(prefix: str, count: int, categories: int, seed: int) -> Iterator[dict[str, object]]:
    words, urn = _vocabulary()
    topics = np.random.default_rng(0).integers(300, len(words), (categories, _TOPICAL_WORDS))
    popularity = 1 / np.arange(3, categories + 3)
    random = np.random.default_rng(seed)
    drawn_labels = random.choice(categories, (count, 3), p=popularity / popularity.sum())
    lengths = np.maximum(random.gamma(4, _MEAN_DRAWS / 4, count), 2 * _TITLE_WORDS).astype(int)
    for number, length in enumerate(lengths.tolist()):
        chance = random.random(2 * length)
        labels = drawn_labels[number, : 1 + int(chance[-1] * 3)]
        drawn = urn[(chance[:length] * len(urn)).astype(int)]
        topical = chance[length : length + int(length * _TOPICAL_SHARE) + 1] ** 2 * _TOPICAL_WORDS
        drawn[: len(topical)] = topics[np.resize(labels, len(topical)), topical.astype(int)]
        repeated = (chance[-int(length * _REPEATED_SHARE) - 1 : -1] ** 3 * length).astype(int)
        text = words[np.concatenate([drawn, drawn[repeated]])].tolist()
        yield {
            "id": f"{prefix}{number}",
            "title": " ".join(text[length - _TITLE_WORDS : length]),
            "body": " ".join(text[: length - _TITLE_WORDS] + text[length:]),
            "categories": [f"c{label}" for label in dict.fromkeys(labels.tolist())],
            "date": str(_FIRST_DAY + datetime.timedelta(number * 3650 // count)),
        }
