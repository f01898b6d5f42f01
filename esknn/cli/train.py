"""`esknn train`"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.options import method_choice
from esknn.cli.terminal import say

if TYPE_CHECKING:
    from esknn import Archive


@click.command()
@click.option("--method", "methods", type=method_choice, multiple=True, default=["blend"], show_default=True)
@with_archive
def train(archive: "Archive", methods: tuple[str, ...]) -> None:
    """Fit and tune from the archive alone."""
    for name, model in archive.train(methods).items():
        settings = describe(model.method.settings())
        say(f"Trained {name} on {model.articles:,} articles ({settings}): {model.path}")


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {'none' if value is None else value}" for name, value in settings.items()
    )
