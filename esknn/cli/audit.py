"""`esknn audit`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.options import format_option, output_option
from esknn.cli.terminal import one_line, results, say, show, table, write_json

if TYPE_CHECKING:
    from rich.table import Table

    from esknn import Archive
    from esknn.auditing import Audit


@click.command()
@click.option(
    "--similarity", default=0.75, show_default=True, help="How alike two texts must be, from 0.6 to 1."
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="How many rows each table shows. JSON holds all.",
)
@format_option("table", "json")
@output_option
@with_archive
def audit(archive: "Archive", similarity: float, top: int, form: str | None, output: Path | None) -> None:
    """Find near-identical articles with different categories.

    Also lists the categories that get mixed up most. `esknn serve` shows each pair side by side, to fix.
    """
    with results(output) as stream:
        found = archive.audit(similarity=similarity)
        if form == "json" or not (form or stream.isatty()):
            write_json(stream, found.to_record())
        else:
            show(stream, _tables(found, top))
    say(f"Articles compared: {found.articles:,}. Pairs that disagree: {len(found.pairs):,}.")


def _tables(found: "Audit", top: int) -> Iterator["Table"]:
    if found.pairs:
        pairs = table("similarity", "id", "categories", "article", title="Near-identical articles")
        for similarity, *articles in found.pairs[:top]:
            for article, cell in zip(articles, (f"{similarity:.2f}", ""), strict=True):
                cells = (article.id, "、".join(article.categories), article.text)
                pairs.add_row(cell, *(one_line(text, 40) for text in cells), end_section=not cell)
        yield pairs
    if mix_ups := found.mix_ups:
        mixed = table("pairs", "category", "mixed up with", title="Most often mixed up")
        for names, count in mix_ups[:top]:
            mixed.add_row(f"{count:,}", *map(one_line, names))
        yield mixed
