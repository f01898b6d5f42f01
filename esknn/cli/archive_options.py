"""The options that name an archive."""

from functools import wraps
from typing import Any

import click

import esknn
from esknn.cli import terminal
from esknn.cli.options import Command


def with_archive(command: Command) -> Command:
    """Give a command the open archive as `archive`."""

    @click.option(
        "--archive",
        envvar="ESKNN_ARCHIVE",
        default="esknn-archive",
        metavar="FOLDER|URL",
        show_default=True,
        show_envvar=True,
        help="A folder, or an index such as http://localhost:9200/news.",
    )
    @click.option("--models", type=click.Path(file_okay=False), help="The folder of the archive's models.")
    @wraps(command)
    def opening(archive: str, models: str | None, **options: Any) -> Any:
        with esknn.open(archive, models=models, progress=terminal.progress()) as opened:
            return command(archive=opened, **options)

    return opening
