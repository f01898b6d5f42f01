"""The INPUT argument, and the options that say how to read it."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any

import click

import esknn
from esknn.cli.options import Command, FieldNames

_WHAT_INPUT_IS = (
    "INPUT is JSON Lines, JSON, CSV, TSV or xlsx, a text file, a folder of text files with a subfolder for "
    "each category, - for standard input, or an index URL. Text formats may be gzipped."
)
_OPTIONS: dict[str, dict[str, Any]] = {
    "fields": {
        "type": FieldNames(),
        "help": "INPUT's names for id, title, body, categories and date, if they are not the usual ones.",
    },
    "encoding": {"metavar": "NAME", "help": "Such as cp932. By default it is detected."},
    "category_separator": {
        "metavar": "TEXT",
        "help": "Split a cell of categories only at this. By default at line breaks and at | ; , 、",
    },
    "date_order": {"type": click.Choice(["ymd", "dmy", "mdy"]), "help": "For dates such as 01/02/2026."},
    "sheet": {"metavar": "NAME", "help": "Of a workbook. By default all that hold articles."},
    "query": {"help": "For an index URL: a query string that picks documents, such as 'NOT _exists_:tags'."},
    "skip_invalid": {"is_flag": True, "help": "Report and count bad articles, instead of stopping."},
}


def with_inputs(*, required: bool) -> Callable[[Command], Command]:
    """Give a command the articles of its INPUT arguments as `articles`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def reading(inputs: tuple[str, ...], **options: Any) -> Any:
            articles = esknn.read(*inputs, **{name: options.pop(name) for name in _OPTIONS})
            if "://" in options["archive"]:
                from esknn.inputs.index import relate_to_archive

                relate_to_archive(articles.sources, options["archive"], options["archive_fields"])
            return command(articles=articles, **options)

        reading.__doc__ = f"{getdoc(command)}\n\n{_WHAT_INPUT_IS}"
        for name, settings in reversed(_OPTIONS.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(reading)
        metavar = "INPUT..." if required else "[INPUT]..."
        return click.argument("inputs", nargs=-1, required=required, metavar=metavar)(reading)

    return decorate
