"""`esknn index`"""

from typing import TYPE_CHECKING, Any

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.input_options import with_inputs
from esknn.cli.terminal import say

if TYPE_CHECKING:
    from esknn import Archive, IndexReport
    from esknn.inputs import Inputs

_IDS_SHOWN = 10


@click.command()
@with_inputs(required=True)
@click.option(
    "--analyzer",
    metavar="NAME",
    help="For a new archive: extended (the default), nouns, bigram, whitespace, or pos for genres. "
    "On Elasticsearch also server:kuromoji, server:sudachi or server:cjk.",
)
@click.option(
    "--segment",
    type=int,
    metavar="WORDS",
    help="With --analyzer pos: how many words of each article to read.  [default: 2000]",
)
@click.option(
    "--replace", is_flag=True, help="Overwrite unrelated texts and editors' categories under known ids."
)
@click.option(
    "--id-prefix", default="", help="Put this before every id, such as 2026- for one year's export."
)
@click.option(
    "--confirmed", is_flag=True, help="An editor has checked these categories, even if classify wrote them."
)
@with_archive
def index(archive: "Archive", articles: "Inputs", **options: Any) -> None:
    """Add or update labelled articles."""
    report = archive.index(articles, **options)
    announce(report)
    if not (report.added or report.updated or report.unchanged or report.unseen):
        raise click.ClickException(
            "No article has both text and categories. Do the fields need naming with --fields?"
            if report.unlabelled or report.blank
            else "There was no article to index."
        )


def announce(report: "IndexReport") -> None:
    reasons = {
        "unchanged": report.unchanged,
        "with no category": report.unlabelled,
        "with no text": report.blank,
        "invalid": report.invalid,
        "accepted unseen": report.unseen,
    }
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
    why = f" ({why})" if why else ""
    say(f"Added {report.added:,}, updated {report.updated:,}, skipped {report.skipped:,}{why}.")
    if report.renamed:
        say(
            f"{report.renamed:,} had a category that was renamed here, and got its new name. "
            "--replace keeps the input's names."
        )
    if report.unseen:
        say("Accepted rows are a machine's labels. To index one that you have checked, clear its status.")
    if report.kept:
        say(f"Conflict: kept editors' categories of {_listed(report.kept)}. --replace overwrites them.")
    if report.overruled:
        say(f"Replaced the earlier confirmation of {_listed(report.overruled)}. `esknn serve` can undo each.")


def _listed(ids: list[str]) -> str:
    return f"{len(ids):,} ({', '.join(ids[:_IDS_SHOWN])}{', …' if len(ids) > _IDS_SHOWN else ''})"
