"""The command line: it parses, calls the library and prints. Heavy imports wait until a command runs."""

import atexit
import errno
import gc
import logging
from typing import Any

import click

from esknn.cli import (
    audit,
    categories,
    classify,
    contents,
    demo,
    evaluate,
    index,
    kibana,
    serve,
    settings,
    train,
)
from esknn.cli.terminal import MessageHandler, printable
from esknn.errors import EsknnError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # Imports and articles are millions of objects with no cycles, which Python would keep looking over.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        # Nor need it look them over as the process ends.
        atexit.register(gc.freeze)
        logger = logging.getLogger("esknn")
        logger.handlers, logger.propagate = [MessageHandler()], False
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except EsknnError as error:
            raise click.ClickException(printable(str(error))) from error
        except UnicodeEncodeError as error:
            raise click.ClickException("An argument holds bytes that are not text in this locale.") from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="esknn")
def main() -> None:
    """Suggest categories for Japanese articles from categorised ones, and show the precedents."""


for _command in (
    demo.demo,
    index.index,
    train.train,
    classify.classify,
    evaluate.evaluate,
    serve.serve,
    audit.audit,
    categories.categories,
    kibana.kibana,
    contents.info,
    contents.export,
    contents.delete,
    contents.rebuild,
):
    main.add_command(_command)
settings.add_settings_option(main)
