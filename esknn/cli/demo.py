"""`esknn demo`"""

from pathlib import Path

import click

import esknn
from esknn.cli import terminal
from esknn.cli.formats import write_table
from esknn.cli.index import announce
from esknn.cli.train import describe

SAMPLE = Path(esknn.__file__).parent / "sample"
_SHOWN = 3


@click.command()
def demo() -> None:
    """Run the whole job on a small bundled sample, in a temporary archive."""
    from tempfile import TemporaryDirectory

    terminal.say(f"The sample, which is model-written and model-labelled, is in {SAMPLE}")
    new = list(esknn.read(SAMPLE / "new.jsonl"))
    with (
        TemporaryDirectory() as folder,
        esknn.open(folder, progress=terminal.progress()) as archive,
        terminal.results(None) as stream,
    ):
        terminal.say("\n$ esknn index archive.jsonl")
        announce(archive.index(esknn.read(SAMPLE / "archive.jsonl")))

        terminal.say("\n$ esknn train")
        for name, model in archive.train().items():
            terminal.say(f"Trained {name} ({describe(model.method.settings())}).")

        terminal.say(f"\n$ head -{_SHOWN} new.jsonl | esknn classify - --top 4 --neighbours 3")
        write_table(stream, list(archive.classify(new[:_SHOWN], top=4, neighbours=3)))

        terminal.say("$ esknn evaluate new.jsonl")
        scores = terminal.table("method", "R-precision", "micro-F1")
        for name, result in archive.evaluate(new).methods.items():
            scores.add_row(name, f"{result.r_precision:.1f}", f"{result.micro_f1:.1f}")
        terminal.show(stream, [scores])
    terminal.say("Next: `esknn index YOUR_FILE`, with articles in JSON Lines, CSV or Excel.")
