"""What --adapt does to `genre` on a drifting stream and on steady ones.

ESKNN_DATA=corpora python -m scripts.genre_streams
"""

import random
import resource
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import click
import numpy as np

import esknn
from esknn.analyzers.pos import DEFAULT_SEGMENT
from esknn.corpus import Terms
from esknn.evaluation.measures import f1
from esknn.methods import Batch
from esknn.methods.adaptive import Adaptation
from esknn.search import Queries
from scripts.benchmarks.harness import corpus_file, print_table

WINDOWS = 1000
STEADY = 100_000
BATCH = 100
MOST_MIXED = 0.4
CHARACTERS_PER_WORD = 1.6

Analysed = tuple[esknn.Article, str]


class Windows:
    """Seeded stretches of the test documents, each about one segment long."""

    def __init__(self, segment: int) -> None:
        self._texts = defaultdict(list)
        for article in esknn.read(corpus_file("genre", "test")):
            self._texts[article.categories[0]].append(article.body)
        self.genres = sorted(self._texts)
        self._length = int(segment * CHARACTERS_PER_WORD)
        self._chance = random.Random(0)

    def draw(self, count: int, most_mixed: float = 0) -> Iterator[esknn.Article]:
        """The share of the next genre's text in each article rises evenly to `most_mixed`."""
        for number in range(count):
            genre = self._chance.choice(self.genres)
            following = self.genres[(self.genres.index(genre) + 1) % len(self.genres)]
            mixed = int(self._length * most_mixed * number / count)
            body = self._window(following, mixed) + self._window(genre, self._length - mixed)
            yield esknn.Article(number, body=body, categories=[genre])

    def _window(self, genre: str, length: int) -> str:
        text = self._chance.choice(self._texts[genre])
        start = self._chance.randrange(max(len(text) - length, 1))
        return text[start : start + length]


@click.command(help=__doc__)
@click.option("--segment", default=DEFAULT_SEGMENT, show_default=True)
def main(segment: int) -> None:
    windows, chance = Windows(segment), random.Random(0)
    with tempfile.TemporaryDirectory() as folder, esknn.open(folder) as archive:
        archive.index(esknn.read(corpus_file("genre", "train")), analyzer="pos", segment=segment)
        drifting, pool = (analysed(archive, windows.draw(WINDOWS, most)) for most in (MOST_MIXED, 0))
        alone = [window for window in pool if windows.genres[-1] in window[0].categories]
        streams = {
            f"drifting to {MOST_MIXED:.0%}": drifting,
            "one genre alone": chance.choices(alone, k=2 * WINDOWS),
            "steady": chance.choices(pool, k=STEADY),
        }
        print_table(
            f"Macro-F1 of genre at {segment:,} words",
            ["stream", "articles", "frozen", "adapting", f"MB after {WINDOWS:,}", "MB at the end"],
            ([name, len(stream), *follow(archive, stream)] for name, stream in streams.items()),
        )


def analysed(archive: esknn.Archive, articles: Iterable[esknn.Article]) -> list[Analysed]:
    """Analysis is nearly all of the time, so it is done once however often a window is drawn."""
    batches = archive.map_batches("Analysing", lambda batch: batch.queries, articles)
    return [pair for each in batches for pair in zip(each.articles, each.terms.lines(), strict=True)]


def follow(archive: esknn.Archive, stream: Sequence[Analysed]) -> list[object]:
    frozen = archive.train("genre")["genre"].method
    rankers = (frozen, Adaptation(frozen, archive.models.folder))
    tallies: list[Counter[tuple[str, str]]] = [Counter(), Counter()]
    live, early = archive.store.summary().categories, 0.0
    for start in range(0, len(stream), BATCH):
        articles, lines = zip(*stream[start : start + BATCH], strict=True)
        batch = Batch(Queries(articles, Terms.from_lines(lines)), live, archive.store.neighbours)
        for ranker, pairs in zip(rankers, tallies, strict=True):
            ranking = ranker.rank(batch, 1)
            suggested = np.array([*ranking.categories, ""])[ranking.order[:, 0]].tolist()
            pairs.update(zip((article.categories[0] for article in articles), suggested, strict=True))
        early = peak_megabytes() if start < WINDOWS else early
    return [*(f"{macro_f1(pairs):.2f}" for pairs in tallies), early, peak_megabytes()]


def macro_f1(pairs: Counter[tuple[str, str]]) -> float:
    """Over the genres in the stream, from the counts of (true, suggested)."""
    true, suggested = Counter(), Counter()
    for (genre, suggestion), count in pairs.items():
        true[genre] += count
        suggested[suggestion] += count
    return 100 * float(np.mean([f1(pairs[genre, genre], suggested[genre], true[genre]) for genre in true]))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    main()
