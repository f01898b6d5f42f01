"""Reruns the experiment of Utiyama and Isahara, "Large-scale text categorization", on any labelled corpus.

    python scripts/paper.py TRAIN TEST > tables.md

It sets a small archive against the whole, `nouns` against `extended`, and knn, me and nb against each other.
"""

import heapq
import itertools
import logging
import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence

import click

import esknn
from esknn.cli import terminal
from esknn.cli.options import FieldNames
from esknn.cli.train import describe
from esknn.compute import Flags
from esknn.evaluation import Evaluation, tables
from esknn.evaluation.measures import groups_of
from esknn.evaluation.significance import welch

METHODS = ("knn", "me", "nb")
ANALYZERS = ("nouns", "extended")
SMALL_TRAIN = 7796
SMALL_TEST = 3003


@click.command()
@click.argument("train")
@click.argument("test")
@click.option(
    "--fields", type=FieldNames(), help="The files' names for id, title, body, categories and date."
)
@click.option("--small", default=SMALL_TRAIN, show_default=True, help="Articles in the small archive.")
def main(train: str, test: str, fields: dict[str, str] | None, small: int) -> None:
    """Print the paper's tables for the labelled articles in TRAIN and TEST, as Markdown."""
    logging.getLogger("esknn").addHandler(terminal.MessageHandler())
    evaluations = {}
    try:
        archived, tested = esknn.read(train, fields=fields), list(esknn.read(test, fields=fields))
        sizes = {"small": (sample(archived, small), sample(tested, SMALL_TEST)), "large": (archived, tested)}
        for size, analyzer in itertools.product(sizes, ANALYZERS):
            evaluation = evaluations[size, analyzer] = experiment(*sizes[size], analyzer)
            show(f"{size.capitalize()}, `{analyzer}`", tables.by_size(evaluation), summary(evaluation))
    except esknn.EsknnError as error:
        raise click.ClickException(str(error)) from error
    show(
        "`extended` against `nouns`, large",
        compare(evaluations["large", "extended"], evaluations["large", "nouns"]),
    )
    show("R-precision of knn against k", curves(evaluations))


def sample(articles: Iterable[esknn.Article], count: int) -> list[esknn.Article]:
    """A seeded sample of the labelled articles, in their order, drawn without holding them all."""
    chance = random.Random(0)
    numbered = enumerate(article for article in articles if article.categories)
    return [article for _, article in sorted(heapq.nsmallest(count, numbered, lambda _: chance.random()))]


def experiment(train: Iterable[esknn.Article], test: Sequence[esknn.Article], analyzer: str) -> Evaluation:
    with tempfile.TemporaryDirectory() as folder, esknn.open(folder, progress=terminal.progress()) as archive:
        archive.index(train, analyzer=analyzer)
        archive.train(METHODS)
        return archive.evaluate(test, METHODS)


def summary(evaluation: Evaluation) -> str:
    settings = (f"{name}: {describe(evaluation.methods[name].settings)}." for name in METHODS)
    return " ".join([*tables.remarks(evaluation), *settings])


def compare(extended: Evaluation, nouns: Evaluation) -> tables.Table:
    """The test by which the paper sets its table 3 against its table 2."""

    def cells(group: str, rows: Flags) -> Iterator[str]:
        for name in METHODS:
            sign = welch(*(each.outcomes[name].r_precision[rows] for each in (extended, nouns))).sign
            first, second = (each.methods[name].r_precision_by_size[group] for each in (extended, nouns))
            yield f"{first:.2f} {sign} {second:.2f}"

    groups = groups_of(nouns.outcomes["knn"].truth.sizes())
    rows = [[tables.group_name(group), *cells(group, members)] for group, members in groups.items()]
    return tables.Table("", ["", *METHODS], rows)


def curves(evaluations: dict[tuple[str, str], Evaluation]) -> tables.Table:
    ks = next(iter(evaluations.values())).r_precision_by_k
    rows = [
        [", ".join(setting), *(f"{figure:.1f}" for figure in evaluation.r_precision_by_k.values())]
        for setting, evaluation in evaluations.items()
    ]
    return tables.Table("", ["k", *ks], rows)


def show(title: str, table: tables.Table, note: str = "") -> None:
    rule = ["---", *["--:"] * (len(table.headings) - 1)]
    lines = (f"| {' | '.join(row)} |" for row in (table.headings, rule, *table.rows))
    print(f"\n### {title}\n", *lines, sep="\n")
    if note:
        print(f"\n{note}", flush=True)


if __name__ == "__main__":
    main()
