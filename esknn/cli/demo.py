"""`esknn demo`"""

from itertools import islice
from pathlib import Path

import click

import esknn
from esknn.cli import terminal
from esknn.cli.formats import write_table
from esknn.cli.index import announce

SAMPLE = Path(esknn.__file__).parent / "sample"


@click.command()
def demo() -> None:
    """Run the whole job on a small bundled sample, in a temporary archive."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, esknn.open(folder, progress=terminal.progress()) as archive:
        announce(archive.index(esknn.read(SAMPLE / "archive.jsonl")))
        new = list(esknn.read(SAMPLE / "new.jsonl"))
        with terminal.results(None) as stream:
            write_table(stream, list(archive.classify(islice(new, 3), top=4, neighbours=3)))
