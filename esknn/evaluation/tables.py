"""An evaluation as tables of text, which the terminal, the report and the docs each draw in their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from esknn.evaluation.measures import PROMISED_PRECISIONS, percent
from esknn.evaluation.results import Evaluation

Row: TypeAlias = Sequence[str]

_CATEGORIES_NAMED = 5


@dataclass(frozen=True)
class Table:
    title: str
    headings: Row
    rows: Sequence[Row]
    note: str = ""
    text_columns: tuple[int, ...] = (0,)
    """The others hold figures."""


def remarks(evaluation: Evaluation) -> list[str]:
    """What was scored, and what was not."""
    archive, archived = evaluation.archive, evaluation.already_in_archive.articles
    lines = [
        f"Scored {_count(evaluation.scored, 'article')} against an archive of {archive['articles']:,} "
        f"(analyzer {archive['analyzer']})."
    ]
    if evaluation.adapting:
        lines.append("The genre methods adapted to each article in turn, starting from the trained model.")
    if archived == evaluation.articles:
        lines.append("All are already in the archive, so the figures flatter any trained model.")
    elif archived:
        lines.append(f"Scored apart: {_count(archived, 'article')} already in the archive.")
    if evaluation.unlabelled:
        lines.append(f"Skipped: {_count(evaluation.unlabelled, 'article')} with no category.")
    if unknown := evaluation.unknown_categories:
        names = sorted(unknown, key=lambda name: -unknown[name])
        listed = ", ".join(f"{name} ({unknown[name]:,})" for name in names[:_CATEGORIES_NAMED])
        more = f" and {len(names) - _CATEGORIES_NAMED:,} more" if len(names) > _CATEGORIES_NAMED else ""
        lines.append(f"Counted as misses, because the archive lacks the category: {listed}{more}.")
    return lines


def overview(evaluation: Evaluation) -> Table:
    cutoffs = next(iter(evaluation.methods.values())).precision_at
    return Table(
        "Methods",
        ["method", "R-precision", *(f"P@{k}" for k in cutoffs), "micro-F1", "macro-F1", "abstained", "ms"],
        [
            [
                name,
                *_figures(
                    scores.r_precision, *scores.precision_at.values(), scores.micro_f1, scores.macro_f1
                ),
                f"{scores.abstained:,}",
                f"{scores.milliseconds_per_article:.3f}",
            ]
            for name, scores in evaluation.methods.items()
        ],
        f"ms: time per article, after {evaluation.analysis_milliseconds_per_article:.3f} ms of analysis.",
    )


def by_size(evaluation: Evaluation) -> Table:
    """The layout of the first paper's tables 1 to 3."""
    names = list(evaluation.methods)
    groups = list(evaluation.articles_by_size.items())
    signs = {(each.size, each.first, each.second): each.sign for each in evaluation.comparisons}

    def row(size: str, articles: int) -> list[str]:
        cells = [group_name(size)]
        for previous, name in pairwise(["", *names]):
            cells += [signs[size, previous, name]] if previous else []
            cells += _figures(evaluation.methods[name].r_precision_by_size[size])
        return [*cells, f"{articles:,}"]

    return Table(
        "R-precision by number of true categories",
        [*(cell for name in names for cell in ("", name)), "articles"],
        [row(*group) for group in (groups if len(groups) > 2 else groups[:1])],
        "> and < are significant in a one-sided Welch test at 1%; ~ is not." if signs else "",
    )


def by_k(evaluation: Evaluation) -> Table:
    """The first paper's figure 2."""
    rows = [[k, *_figures(figure)] for k, figure in evaluation.r_precision_by_k.items()]
    return Table("R-precision of knn against k", ["k", "R-precision"], rows, text_columns=())


def macro_averages(evaluation: Evaluation) -> Table:
    """The layout of the second paper's table 1."""
    methods = evaluation.methods.values()
    return Table(
        "Averages over the categories",
        ["", *evaluation.methods],
        [
            ["recall", *_figures(*(scores.macro_recall for scores in methods))],
            ["precision", *_figures(*(scores.macro_precision for scores in methods))],
            ["f", *_figures(*(scores.macro_f1 for scores in methods))],
        ],
        "f is the mean of the categories' F1.",
    )


def coverage(evaluation: Evaluation) -> Table:
    return Table(
        "Coverage against precision",
        ["method", *(f"at {percent(precision):g}%" for precision in PROMISED_PRECISIONS), "recall"],
        [
            [name, *_figures(*scores.coverage_at.values(), scores.micro_recall)]
            for name, scores in evaluation.methods.items()
        ],
        "The share of articles that the best threshold in hindsight lets through at that precision.\n"
        "Assigning fewer categories raises it, so read it with the recall over all articles.",
    )


def promises(evaluation: Evaluation) -> Table:
    return Table(
        "What classify --precision would accept",
        ["method", "asked", "precision", "coverage", "accepted"],
        [
            [name, *_figures(each.asked, each.precision, each.coverage), f"{each.accepted:,}"]
            for name, scores in evaluation.methods.items()
            for each in scores.promises
        ],
    )


def already_in_archive(evaluation: Evaluation) -> Table:
    part = evaluation.already_in_archive
    return Table(
        f"The {_count(part.articles, 'article')} already in the archive",
        ["method", "R-precision", "micro-F1", "macro-F1"],
        [
            [name, *_figures(*(part.methods[name][key] for key in ("r_precision", "micro_f1", "macro_f1")))]
            for name in evaluation.methods
            if 0 < part.articles < evaluation.articles
        ],
    )


def categories(evaluation: Evaluation, method: str, most: int | None = None) -> Table:
    listed = list(evaluation.methods[method].categories.items())
    return Table(
        f"Categories, by {method}",
        ["category", "articles", "assigned", "precision", "recall", "F1"],
        [
            [
                name,
                f"{each.articles:,}",
                f"{each.assigned:,}",
                *_figures(each.precision, each.recall, each.f1),
            ]
            for name, each in listed[:most]
        ],
        f"The {most} largest of {len(listed):,}: --report and --format json have them all."
        if most and len(listed) > most
        else "",
    )


def confusions(evaluation: Evaluation, method: str, most: int, *, with_examples: bool = False) -> Table:
    width = 4 if with_examples else 3
    return Table(
        f"Worst confusions of {method}",
        ["missed", "assigned instead", "articles", "its most confident mistakes"][:width],
        [
            [each.missed, each.assigned, f"{each.articles:,}", "\n".join(each.examples)][:width]
            for each in evaluation.methods[method].confusions[:most]
        ],
        text_columns=(0, 1, 3),
    )


def group_name(size: str) -> str:
    return size if size == "all" else f"n={size}"


def _figures(*values: float | None) -> list[str]:
    return ["–" if value is None else f"{value:.2f}" for value in values]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
