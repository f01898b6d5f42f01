"""`esknn categories`, with `rename` and `merge`"""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.options import format_option, output_option
from esknn.cli.terminal import one_line, results, say, show, table, write_json

if TYPE_CHECKING:
    from esknn import Archive
    from esknn.categories import Renaming

_yes_option = click.option("-y", "--yes", is_flag=True, help="Apply the change without asking.")


class _Group(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Hand every option to the subcommand, so that an --archive before it is the one changed."""
        first = next((position for position, word in enumerate(args) if word in self.commands), 0)
        if args and args[first] in self.commands:
            ctx.invoked_subcommand = args[first]  # Early, so that only the subcommand reads the settings.
        return super().parse_args(ctx, [*args[first : first + 1], *args[:first], *args[first + 1 :]])


@click.group(cls=_Group, invoke_without_command=True)
@format_option("table", "json")
@output_option
@with_archive
def categories(archive: "Archive", form: str | None, output: Path | None) -> None:
    """List, rename and merge categories.

    The list gives each category's articles, the date of the latest, and names that look like its own.
    """
    if click.get_current_context().invoked_subcommand:
        return
    listed = archive.categories()
    with results(output) as stream:
        if form == "json" or not (form or stream.isatty()):
            write_json(stream, list(map(asdict, listed)))
            return
        rows = table("category", "articles", "last used", "looks like")
        rows.columns[1].justify = "right"
        for category in listed:
            alike = one_line("、".join(category.look_alikes))
            rows.add_row(one_line(category.name), f"{category.articles:,}", category.last_used or "", alike)
        show(stream, [rows])


@categories.command()
@click.argument("old")
@click.argument("new")
@_yes_option
@with_archive
def rename(archive: "Archive", old: str, new: str, yes: bool) -> None:
    """Rename a category, in the articles and for every trained model. Shows a preview first."""
    _carry_out(lambda apply: archive.rename_category(old, new, apply=apply), yes)


@categories.command()
@click.argument("old", nargs=-1, required=True)
@click.argument("into")
@_yes_option
@with_archive
def merge(archive: "Archive", old: tuple[str, ...], into: str, yes: bool) -> None:
    """Merge categories into the last one named, also for every trained model. Shows a preview first."""
    _carry_out(lambda apply: archive.merge_categories(old, into, apply=apply), yes)


def _carry_out(change: Callable[[bool], "Renaming"], yes: bool) -> None:
    renaming = change(yes)
    for name, count in renaming.old.items():
        say(f"{name} ({count:,}) → {renaming.new}")
    if not yes:
        for article in renaming.examples:
            say(f"  {one_line(article.id)}  {one_line(article.text, 40)}")
        say(f"Would change {renaming.changed:,}. {renaming.new} would have {renaming.articles:,}.")
        if not (sys.stdin.isatty() and click.confirm("Apply it?", err=True)):
            raise click.ClickException("Nothing was changed. To apply it, add --yes.")
        renaming = change(True)
    say(f"Changed {renaming.changed:,}. {renaming.new} has {renaming.articles:,}.")
