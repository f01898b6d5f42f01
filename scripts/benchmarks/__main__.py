"""Runs the named benchmarks, or all of them, and prints their tables as Markdown."""

import os
import pkgutil
import platform
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click

from esknn.compute import thread_count

HELPERS = ("__main__", "harness", "newspaper", "peers")
NAMES = [
    module.name for module in pkgutil.iter_modules([Path(__file__).parent]) if module.name not in HELPERS
]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("esknn", "numba", "numpy", "sudachipy"))
    print(f"{platform.machine()}, {os.cpu_count()} cores, {thread_count()} threads.")
    print(f"Python {platform.python_version()}, {libraries}.")
    for name in names or NAMES:
        import_module(f"scripts.benchmarks.{name}").run()


main()
