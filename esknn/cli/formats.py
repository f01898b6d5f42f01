"""Suggestions as a table, as JSON Lines or as CSV."""

import codecs
import csv
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

from esknn.cli.terminal import one_line, show, table, write_lines

if TYPE_CHECKING:
    from rich.console import RenderableType

    from esknn import Suggestion

# What an editor reads and corrects comes first. The body is last, because a long one takes further cells.
_CSV_COLUMNS = (
    *("id", "title", "categories", "status", "ranking", "neighbours"),
    *("evidence", "reason", "link", "method", "suggested", "date", "body"),
)
_STATUS_STYLES = {"accept": "green", "review": "yellow", "abstain": "red"}


def write_jsonl(stream: BinaryIO, suggestions: Iterable["Suggestion"]) -> None:
    write_lines(stream, (suggestion.to_record() for suggestion in suggestions))


def write_csv(stream: BinaryIO, suggestions: Iterable["Suggestion"]) -> None:
    """`index --confirmed` reads this back. Excel needs the byte order mark to see UTF-8."""
    from esknn.inputs.cells import as_cell, as_cells, join_categories

    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream))
    writer.writerow(_CSV_COLUMNS)
    for suggestion in suggestions:
        article = suggestion.article
        cells = (
            article.id,
            article.title,
            join_categories(suggestion.categories),
            suggestion.status,
            "\n".join(f"{category} {score}" for category, score in suggestion.ranking),
            "\n".join(f"{neighbour.id} {neighbour.title}".strip() for neighbour in suggestion.neighbours),
            str(suggestion.evidence or ""),
            suggestion.reason or "",
            suggestion.link or "",
            suggestion.method,
            join_categories(suggestion.categories),
        )
        writer.writerow([*map(as_cell, cells), article.date, *as_cells(article.body)])


def write_table(stream: BinaryIO, suggestions: Iterable["Suggestion"]) -> None:
    show(stream, map(_draw, suggestions))


WRITERS = {"table": write_table, "jsonl": write_jsonl, "csv": write_csv}


def _draw(suggestion: "Suggestion") -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    article = suggestion.article
    heading = Text.assemble(
        (one_line(article.title or article.body, 50), "bold"), (f"  {one_line(article.id)}", "dim")
    )
    verdict = Text.assemble(
        "  ", (suggestion.status, _STATUS_STYLES[suggestion.status]), "  ", suggestion.reason or ""
    )
    for category, score in suggestion.ranking:
        verdict.append(
            f"{one_line(category)} {score:.2f}  ", "bold cyan" if category in suggestion.categories else "dim"
        )
    if suggestion.categories:
        heading.append(f"  → {one_line('、'.join(suggestion.categories))}", "bold cyan")
    if suggestion.link:
        verdict.append(f"\n  {suggestion.link}", "dim")
    if (evidence := suggestion.evidence) and evidence.shares:
        shares = table("part of speech", f"share of {evidence.words:,} words", "usual")
        for part in evidence.shares:
            shares.add_row(part.name, f"{part.share:.1%}", f"{part.usual:.1%}")
        return Group(heading, verdict, shares)
    precedents = table("score", "neighbour", "categories", "shared words")
    for neighbour in suggestion.neighbours:
        precedents.add_row(
            f"{neighbour.score:.1f}",
            Text.assemble((one_line(neighbour.id), "dim"), " ", one_line(neighbour.title, 30)),
            one_line("、".join(neighbour.categories)),
            one_line(" ".join(neighbour.terms)),
        )
    return Group(heading, verdict, precedents if suggestion.neighbours else "")
