"""`esknn train`"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.options import method_choice
from esknn.cli.terminal import printable, say, table

if TYPE_CHECKING:
    from rich.console import RenderableType

    from esknn import Archive


@click.command()
@click.option(
    "--method",
    "methods",
    type=method_choice,
    multiple=True,
    help="By default blend, or genre on a pos archive.",
)
@with_archive
def train(archive: "Archive", methods: tuple[str, ...]) -> None:
    """Fit and tune from the archive alone."""
    for name, model in archive.train(methods).items():
        settings = describe(model.method.settings())
        say(f"Trained {name} on {model.articles:,} articles ({settings}): {model.path}")


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {'none' if value is None else value}"
        for name, value in settings.items()
        if not isinstance(value, Mapping)
    )


def genre_tables(models: Mapping[str, Any]) -> Iterator["RenderableType"]:
    """For `info`: the settings that have a figure for each genre, as trained and as adapted."""
    for name, model in models.items():
        yield from _tables(f"{name}, as trained", model.get("settings", {}))
        if adapted := model.get("adapted"):
            yield from _tables(
                f"{name}, after adapting to {adapted['articles']:,} articles", adapted["settings"]
            )


def _tables(title: str, settings: Mapping[str, Any]) -> Iterator["RenderableType"]:
    for name, rows in settings.items():
        if isinstance(rows, Mapping):
            drawn = table(name.replace("_", " "), *map(printable, next(iter(rows.values()))))
            for column in drawn.columns[1:]:
                column.justify = "right"
            for label, figures in rows.items():
                drawn.add_row(label, *(f"{figure:.3f}" for figure in figures.values()))
            yield from (f"  {title}", drawn)
