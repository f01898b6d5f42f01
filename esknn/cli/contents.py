"""`esknn info`, `esknn export`, `esknn delete` and `esknn rebuild`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.options import format_option, output_option
from esknn.cli.terminal import printable, results, say, show, table, write_json, write_lines
from esknn.cli.train import describe, genre_tables

if TYPE_CHECKING:
    from esknn import Archive


@click.command()
@format_option("table", "json")
@output_option
@with_archive
def info(archive: "Archive", form: str | None, output: Path | None) -> None:
    """Describe the archive and its models."""
    facts = archive.info()
    with results(output) as stream:
        if form == "json" or not (form or stream.isatty()):
            write_json(stream, facts)
            return
        listed = table()
        models = facts.pop("models")
        for name, value in facts.items():
            listed.add_row(
                name.replace("_", " "), f"{value:,}" if isinstance(value, int) else printable(str(value))
            )
        for name, model in models.items():
            listed.add_row(f"model {name}", printable(model.get("error") or _describe_model(model)))
        show(stream, [listed, *genre_tables(models)])


@click.command()
@output_option
@with_archive
def export(archive: "Archive", output: Path | None) -> None:
    """Write the whole archive as JSON Lines, which `index` reads back."""
    with results(output) as stream:
        write_lines(stream, (article.to_record() for article in archive.export()))


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@with_archive
def delete(archive: "Archive", ids: tuple[str, ...]) -> None:
    """Remove articles."""
    deleted = archive.delete(ids)
    say(f"Deleted {len(deleted):,}.")
    if missing := sorted(set(ids) - set(deleted)):
        raise click.ClickException(printable(f"The archive has no article {', '.join(missing)}."))


@click.command()
@with_archive
def rebuild(archive: "Archive") -> None:
    """Analyse every article anew, as a new Sudachi dictionary needs."""
    retrained = ", ".join(archive.rebuild())
    say(f"Rebuilt {archive.store.location}" + (f" and retrained {retrained}." if retrained else "."))


def _describe_model(model: dict[str, Any]) -> str:
    return (
        f"trained {model['trained']} on {model['articles']:,} articles; "
        f"{model['changed_since']:,} changed since\n{describe(model['settings'])}"
    )
