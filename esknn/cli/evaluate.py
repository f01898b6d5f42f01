"""`esknn evaluate`"""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.input_options import with_inputs
from esknn.cli.options import format_option, method_choice, output_option
from esknn.cli.terminal import printable, results, show, table, write_json

if TYPE_CHECKING:
    from rich.console import RenderableType

    from esknn import Archive
    from esknn.evaluation import Evaluation
    from esknn.inputs import Inputs

_CATEGORIES_SHOWN = 15
_CONFUSIONS_SHOWN = 5


@click.command()
@with_inputs(required=True)
@click.option(
    "--method",
    "methods",
    type=method_choice,
    multiple=True,
    help="By default all that are trained, and knn for topics.",
)
@click.option("-k", type=int, help="How many neighbours vote in knn.")
@click.option(
    "--adapt",
    is_flag=True,
    help="Let genre methods learn as they go, from the trained model on. Nothing is saved.",
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with plots and the worst confusions.",
)
@format_option("table", "json")
@output_option
@with_archive
def evaluate(
    archive: "Archive",
    articles: "Inputs",
    form: str | None,
    output: Path | None,
    report: Path | None,
    **options: Any,
) -> None:
    """Score methods on labelled articles that the archive has not seen."""
    # Both files are opened first, so that a wrong path does not cost a whole evaluation.
    with results(output) as stream, results(report) if report else nullcontext() as page:
        evaluation = archive.evaluate(articles, **options)
        if page:
            page.write(evaluation.to_html().encode())
        if form == "json" or not (form or stream.isatty()):
            write_json(stream, evaluation.to_record())
        else:
            show(stream, _draw(evaluation))


def _draw(evaluation: "Evaluation") -> Iterator["RenderableType"]:
    from rich.text import Text

    from esknn.evaluation import tables

    yield "\n".join(map(printable, tables.remarks(evaluation)))
    best = next(iter(evaluation.methods))
    for each in (
        tables.overview(evaluation),
        tables.by_size(evaluation),
        tables.macro_averages(evaluation),
        tables.by_k(evaluation),
        tables.coverage(evaluation),
        tables.promises(evaluation),
        tables.categories(evaluation, best, _CATEGORIES_SHOWN),
        tables.confusions(evaluation, best, _CONFUSIONS_SHOWN),
        tables.already_in_archive(evaluation),
    ):
        if not each.rows:
            continue
        drawn = table(*each.headings)
        drawn.show_edge = False
        for position, column in enumerate(drawn.columns):
            column.justify = "left" if position in each.text_columns else "right"
        for row in each.rows:
            drawn.add_row(*map(printable, row))
        yield Text(f"\n{each.title}", "bold")
        yield drawn
        if each.note:
            yield Text(indent(each.note, " "), "dim")
