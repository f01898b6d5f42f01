"""`esknn classify`"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import esknn
from esknn.cli.archive_options import with_archive
from esknn.cli.formats import WRITERS
from esknn.cli.input_options import with_inputs
from esknn.cli.kibana import with_recording
from esknn.cli.options import format_option, method_choice, output_option
from esknn.cli.terminal import results, say, suffix_of
from esknn.progress import Progress

if TYPE_CHECKING:
    from esknn.inputs import Inputs


@click.command()
@with_inputs(required=False)
@click.option("--text", "texts", multiple=True, help="The text of an article, instead of INPUT.")
@click.option(
    "--method",
    type=method_choice,
    help="By default blend once it is trained, and knn until then; genre on a pos archive.",
)
@click.option("-k", type=int, help="How many neighbours vote in knn.")
@click.option("--top", default=10, show_default=True, help="How many categories to rank.")
@click.option("--neighbours", default=5, show_default=True, help="How many neighbours to show; 0 for none.")
@click.option(
    "--precision", type=float, help="Accept what can go through unseen at this precision, such as 0.95."
)
@click.option("--adapt", is_flag=True, help="Let a genre method learn from each article, and remember it.")
@with_recording
@format_option("table", "jsonl", "csv")
@output_option
@with_archive
def classify(
    archive: "esknn.Archive",
    articles: "Inputs",
    texts: tuple[str, ...],
    form: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Suggest categories, with the precedents behind them."""
    if bool(texts) == bool(articles.sources):
        raise click.UsageError("Give either INPUT or --text.")
    with results(output) as stream:
        if stream.isatty():
            # The results themselves show progress, and a bar would be drawn through them.
            archive.progress = Progress()
        suggestions = archive.classify([esknn.Article(body=text) for text in texts] or articles, **options)
        statuses: Counter[str] = Counter()

        def passing() -> Iterator["esknn.Suggestion"]:
            is_live = articles.is_live
            for suggestion in suggestions:
                statuses[suggestion.status] += 1
                yield suggestion
                if is_live:
                    # Each answer goes out before the next article is waited for.
                    stream.flush()

        is_sheet = output and suffix_of(output) == ".csv"
        WRITERS[form or ("csv" if is_sheet else "table" if stream.isatty() else "jsonl")](stream, passing())
    if output or options["precision"]:
        accepted, left, abstained = (statuses[status] for status in ("accept", "review", "abstain"))
        say(f"{accepted:,} accepted, {left:,} to review, {abstained:,} abstained.")
