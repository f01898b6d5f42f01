"""How many planted copies `esknn audit` finds, how alike its pairs really are, and how long it takes."""

import random
import shutil
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import orjson

import esknn
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, run_esknn, work_folder

PLANTED_SHARE = 0.02
EDITED_SHARE = 0.05


def edited(text: str, chance: random.Random) -> str:
    """With a twentieth of its characters, at least one, deleted, replaced or inserted in runs of up to 4."""
    left = max(round(len(text) * EDITED_SHARE), 1)
    while left:
        length = chance.randint(1, min(left, 4))
        at, other = (
            chance.randrange(len(text) + 1),
            "".join(chance.choices("日本新聞記事のにはがをでと", k=length)),
        )
        text = text[:at] + chance.choice(
            [text[at + length :], other + text[at + length :], other + text[at:]]
        )
        left -= length
    return text


def copies_of(articles: Sequence[esknn.Article], share: float) -> Iterator[esknn.Article]:
    """Lightly edited copies of a seeded sample, each under a category that its original does not have."""
    chance = random.Random(0)
    categories = sorted({name for article in articles for name in article.categories})
    for original in chance.sample(articles, round(len(articles) * share)):
        wrong = chance.choice([name for name in categories if name not in original.categories])
        body = original.body and edited(original.body, chance)
        yield esknn.Article(f"copy-{original.id}", original.title, body, [wrong])


def shared_text(one: str, other: str) -> float:
    """By another measure than the audit's: the share of both texts in common passages, in any order.

    Passages have at least two characters. Width, case, spaces and punctuation do not count.
    """
    first, second = ("".join(filter(str.isalnum, normalize("NFKC", text).lower())) for text in (one, other))
    if first == second:
        return 1.0
    total = len(first) + len(second)
    while blocks := [
        b for b in SequenceMatcher(None, first, second, False).get_matching_blocks() if b.size > 1
    ]:
        for a, b, size in blocks:
            first = first[:a] + "\0" * size + first[a + size :]
            second = second[:b] + "\1" * size + second[b + size :]
    return 2 * first.count("\0") / total


def measure(corpus: str) -> list[object]:
    source = corpus_file(corpus, "train")
    with TemporaryDirectory(dir=work_folder()) as folder:
        location = shutil.copytree(archive_of(source), Path(folder, "archive"))
        before = orjson.loads(run_esknn("audit", "--archive", location).output)
        copies = list(copies_of(list(esknn.read(source)), PLANTED_SHARE))
        with esknn.open(location) as archive:
            archive.index(copies)
        process = run_esknn("audit", "--archive", location)
    pairs = [pair["articles"] for pair in orjson.loads(process.output)["pairs"]]
    found = {article["id"] for pair in pairs for article in pair} & {copy.id for copy in copies}
    least = min(shared_text(*(one["title"] + one["body"] for one in pair)) for pair in pairs)
    counts = [before["articles"], len(before["pairs"]), len(copies), len(pairs)]
    return [
        corpus,
        *counts,
        f"{len(found) / len(copies):.2%}",
        f"{least:.0%}",
        process.seconds,
        process.peak_megabytes,
    ]


def run() -> None:
    headings = ["corpus", "articles", "pairs before", "planted", "pairs after", "planted found"]
    headings += ["least shared text", "seconds", "peak MB"]
    print_table("Audit", headings, map(measure, ["jser", "livedoor", "reuters", "watchers"]))
