"""What --adapt does to `genre` on a drifting stream and on steady ones.

ESKNN_DATA=corpora python -m scripts.genre_streams
"""

import random
import resource
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import click
import numpy as np

import esknn
from esknn.analyzers.pos import DEFAULT_SEGMENT
from esknn.evaluation.measures import f1
from esknn.methods import Batch
from esknn.methods.adaptive import Adaptation
from scripts.benchmarks.harness import corpus_file, print_table

DRIFTING = 2000
MOST_MIXED = 0.4
CHARACTERS_PER_WORD = 1.6


class Windows:
    """Seeded stretches of the test documents, each about one segment long."""

    def __init__(self, segment: int) -> None:
        self._texts = defaultdict(list)
        for article in esknn.read(corpus_file("genre", "test")):
            self._texts[article.categories[0]].append(article.body)
        self.genres = sorted(self._texts)
        self._length = int(segment * CHARACTERS_PER_WORD)
        self._chance = random.Random(0)

    def stream(self, count: int, genres: Sequence[str], most_mixed: float = 0) -> Iterator[esknn.Article]:
        """The share of the next genre's text in each article rises evenly to `most_mixed`."""
        for number in range(count):
            genre = self._chance.choice(genres)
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
@click.option("--steady", default=100_000, show_default=True, help="Windows in the steady stream.")
def main(segment: int, steady: int) -> None:
    windows = Windows(segment)
    streams = {
        f"drifting to {MOST_MIXED:.0%}": windows.stream(DRIFTING, windows.genres, MOST_MIXED),
        "one genre alone": windows.stream(DRIFTING, windows.genres[-1:]),
        "steady": windows.stream(steady, windows.genres),
    }
    with tempfile.TemporaryDirectory() as folder, esknn.open(folder) as archive:
        archive.index(esknn.read(corpus_file("genre", "train")), analyzer="pos", segment=segment)
        print_table(
            f"Macro-F1 of genre at {segment:,} words",
            ["stream", "articles", "frozen", "adapting", "peak MB after 2,000", "peak MB at the end"],
            ([name, *follow(archive, stream)] for name, stream in streams.items()),
        )


def follow(archive: esknn.Archive, stream: Iterator[esknn.Article]) -> list[object]:
    """Both ways from one analysis of each article, which is nearly all of the time."""
    frozen = archive.train("genre")["genre"].method
    rankers = (frozen, Adaptation(frozen, archive.models.folder))
    tallies: list[Counter[tuple[str, str]]] = [Counter(), Counter()]

    def tally(batch: Batch) -> None:
        truths = [article.categories[0] for article in batch.queries.articles]
        for ranker, pairs in zip(rankers, tallies, strict=True):
            ranking = ranker.rank(batch, 1)
            pairs.update(zip(truths, np.array([*ranking.categories, ""])[ranking.order[:, 0]], strict=True))

    early = 0.0
    for _ in archive.map_batches("Classifying", tally, stream, in_turn=True):
        early = peak_megabytes() if tallies[0].total() <= DRIFTING else early
    return [tallies[0].total(), *(f"{macro_f1(pairs):.2f}" for pairs in tallies), early, peak_megabytes()]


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
