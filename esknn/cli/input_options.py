"""The INPUT argument, and the options that say how to read it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import esknn
from esknn.cli.options import Command, FieldNames


def with_inputs(*, required: bool) -> Callable[[Command], Command]:
    """Give a command the articles of its INPUT arguments as `articles`."""

    def decorate(command: Command) -> Command:
        @click.argument(
            "inputs", nargs=-1, required=required, metavar="INPUT..." if required else "[INPUT]..."
        )
        @click.option(
            "--fields", type=FieldNames(), help="INPUT's names for id, title, body, categories and date."
        )
        @click.option("--skip-invalid", is_flag=True, help="Report and count bad lines, instead of stopping.")
        @wraps(command)
        def reading(
            inputs: tuple[str, ...], fields: dict[str, str] | None, skip_invalid: bool, **options: Any
        ) -> Any:
            return command(articles=esknn.read(*inputs, fields=fields, skip_invalid=skip_invalid), **options)

        return reading

    return decorate
