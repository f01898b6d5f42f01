"""`esknn kibana`, and the options with which `classify` feeds it."""

from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from esknn.cli import terminal
from esknn.cli.archive_options import with_archive
from esknn.cli.options import Command, output_option

if TYPE_CHECKING:
    from esknn import Archive

_results_option = click.option(
    "--results",
    envvar="ESKNN_RESULTS",
    metavar="NAME|URL",
    help="The results index. By default esknn-results, on the server of the archive or else of INPUT.",
)


def with_recording(command: Command) -> Command:
    """Give a command the options of `Archive.classify` that concern Kibana."""

    @click.option("--record/--no-record", help="Also write suggestions and neighbours to the results index.")
    @_results_option
    @click.option("--again", is_flag=True, help="Classify anew what --record has done for an index URL.")
    @click.option(
        "--kibana-url",
        envvar="ESKNN_KIBANA_URL",
        metavar="URL",
        help="Link each suggestion to its neighbours in this Kibana.",
    )
    @wraps(command)
    def checking(**options: Any) -> Any:
        source_of = click.get_current_context().get_parameter_source
        for name in ("results", "again"):
            if source_of(name) is ParameterSource.COMMANDLINE and not options["record"]:
                raise click.UsageError(f"--{name} needs --record.")
        return command(**options)

    return checking


@click.command()
@click.option("--url", metavar="URL", help="Install them in this Kibana, such as http://localhost:5601.")
@click.option(
    "--flavour",
    type=click.Choice(["kibana", "opensearch"]),
    default="kibana",
    show_default=True,
    help="For Kibana or for OpenSearch Dashboards.",
)
@_results_option
@output_option
@with_archive
def kibana(
    archive: "Archive", url: str | None, flavour: str, results: str | None, output: Path | None
) -> None:
    """Write or install the dashboard that shows what `classify --record` recorded."""
    from esknn.kibana import install, saved_objects, to_ndjson

    objects = saved_objects(archive, results=results, flavour=flavour)
    if output or not url:
        with terminal.results(output) as stream:
            stream.write(to_ndjson(objects))
    if url:
        terminal.say(f"Installed {len(objects)} objects. The dashboard: {install(objects, url)}")
