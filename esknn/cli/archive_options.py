"""The options that name an archive."""

from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

import esknn
from esknn.cli import terminal
from esknn.cli.options import Command, FieldNames

_retrieval_option = click.option(
    "--retrieval",
    type=click.Choice(["exact", "mlt"]),
    help="How an index finds neighbours: mlt is approximate, but faster on long texts. By default exact.",
)
_shards_option = click.option("--shards", type=click.IntRange(1), help="For a new index: its primary shards.")
_replicas_option = click.option(
    "--replicas", type=click.IntRange(0), help="For a new index: the copies of each shard."
)
_FOR_AN_INDEX = ("archive_fields", "filter", "retrieval", "shards", "replicas")
_FURTHER_OPTIONS = {
    "index": (_shards_option, _replicas_option),
    **dict.fromkeys(("classify", "evaluate", "serve"), (_retrieval_option,)),
}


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
    @click.option(
        "--archive-fields",
        type=FieldNames(),
        help="For an index that esknn did not create: its names for id, title, body, categories and date.",
    )
    @click.option(
        "--filter", metavar="QUERY", help="Use only the documents of an index that match this query string."
    )
    @click.option("--models", type=click.Path(file_okay=False), help="The folder of the archive's models.")
    @wraps(command)
    def opening(archive: str, **options: Any) -> Any:
        for_index = {name: options.pop(name, None) for name in _FOR_AN_INDEX}
        source = click.get_current_context().get_parameter_source
        if "://" not in archive and source("archive") is ParameterSource.COMMANDLINE:
            # The settings file describes the team's index, not the folder that was typed.
            for_index = {
                name: value
                for name, value in for_index.items()
                if source(name) is ParameterSource.COMMANDLINE
            }
        fields, models = for_index.pop("archive_fields", None), options.pop("models")
        with esknn.open(
            archive, fields=fields, models=models, progress=terminal.progress(), **for_index
        ) as opened:
            return command(archive=opened, **options)

    for option in _FURTHER_OPTIONS.get(command.__name__, ()):
        option(opening)
    return opening
