"""`esknn serve`"""

import os
from typing import TYPE_CHECKING

import click

from esknn.cli.archive_options import with_archive
from esknn.cli.input_options import with_inputs
from esknn.progress import Progress

if TYPE_CHECKING:
    from esknn import Archive
    from esknn.inputs import Inputs


@click.command()
@with_inputs(required=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allowed-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="A name by which a proxy or other machines reach the server.",
)
@with_archive
def serve(
    archive: "Archive", articles: "Inputs", port: int, host: str, allowed_hosts: tuple[str, ...]
) -> None:
    """Run the review screen and the HTTP API, with INPUT as the queue.

    With --allowed-host, or a --host that is not loopback, clients must send the token in ESKNN_TOKEN.
    """
    # Requests would each draw a bar.
    archive.progress = Progress()
    archive.serve(
        articles, port=port, host=host, allowed_hosts=allowed_hosts, token=os.environ.get("ESKNN_TOKEN")
    )
