"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., Any]


class FieldNames(click.ParamType[dict[str, str]]):
    name = "title=NAME,body=NAME"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> dict[str, str]:
        if isinstance(value, dict):
            return value
        pairs = [part.partition("=") for part in value.translate(str.maketrans("，、＝", ",,=")).split(",")]
        if not all(name.strip() and path.strip() for name, _, path in pairs):
            self.fail(f"{value!r} is not like title=見出し,body=記事", param, ctx)
        return {name.strip(): path.strip() for name, _, path in pairs}


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "form",
        type=click.Choice(formats),
        help=f"By default {formats[0]} on a terminal, else {formats[1]}.",
    )


output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, whole or not at all.",
)
method_choice = click.Choice(["blend", "linear", "knn", "me", "nb", "genre", "genre-regression"])
