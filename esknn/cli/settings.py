"""`esknn.toml`: defaults for the options that a team would otherwise retype."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

from esknn.cli.options import FieldNames
from esknn.cli.terminal import say
from esknn.errors import EsknnError

FILE_NAME = "esknn.toml"

# These overwrite something or vouch for one input, so a standing value would do harm on some other day.
_TYPED_ONLY = {"again", "confirmed", "id-prefix", "output", "replace", "report", "text", "yes"}
# A file that merely lies in the working folder may have come with a download, so it may set only these.
# Listing the harmless ones keeps each new option out until someone has thought about it.
_HARMLESS = {
    *(
        "analyzer",
        "archive",
        "archive-fields",
        "filter",
        "models",
        "replicas",
        "retrieval",
        "segment",
        "shards",
    ),
    *("category-separator", "date-order", "encoding", "fields", "query", "sheet", "skip-invalid"),
    *("format", "k", "method", "neighbours", "port", "precision", "similarity", "top"),
    *("flavour", "kibana-url", "record", "results", "url"),
}
_ADDRESSES = {"archive", "kibana-url", "results", "url"}
_THIS_MACHINE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/[^:]*)?", re.IGNORECASE)
_SECRET_KEY = re.compile(r"api-?key|auth|passw|secret|token|^user(name)?$", re.IGNORECASE)
_SECRET_IN_URL = re.compile(r"://.*@")


def add_settings_option(group: click.Group) -> None:
    """Make every command that has options take their defaults from the settings file."""
    for names, command in _commands(group):
        if _options(command):
            option = click.Option(
                ["--settings"],
                envvar="ESKNN_SETTINGS",
                type=click.Path(exists=True, dir_okay=False, path_type=Path),
                show_envvar=True,
                help=f"A file of defaults for options. By default {FILE_NAME}, if there is one here.",
                is_eager=True,
                expose_value=False,
                callback=partial(_apply, group, names),
            )
            command.params.append(option)


def _apply(
    group: click.Group, names: tuple[str, ...], context: click.Context, _: click.Parameter, named: Path | None
) -> None:
    if context.resilient_parsing or context.invoked_subcommand or not (named or Path(FILE_NAME).is_file()):
        return
    file = _SettingsFile(named or Path(FILE_NAME), is_named=named is not None)
    context.default_map = file.defaults(group, file.read(), {})[names]
    if context.default_map and not named:
        say(f"Using the settings in {FILE_NAME}.")


@dataclass
class _SettingsFile:
    path: Path
    is_named: bool
    """Whether the user pointed at the file, and so trusts it."""

    def read(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self.path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            self._fail("it is not UTF-8. Save it as UTF-8.")
        except tomllib.TOMLDecodeError as error:
            self._fail(f"{error}. Text needs quotes, and a Windows path 'single quotes'.")

    def defaults(
        self,
        command: click.Command,
        table: Mapping[str, Any],
        inherited: Mapping[str, Any],
        names: tuple[str, ...] = (),
    ) -> dict[tuple[str, ...], dict[str, Any]]:
        """The defaults of a command and of each one below it, so that a mistake anywhere shows at once."""
        below = command.commands if isinstance(command, click.Group) else {}
        tables = {name: value for name, value in table.items() if name in below and isinstance(value, dict)}
        own = {key.replace("_", "-"): value for key, value in table.items() if key not in tables}
        for key in own:
            self._check_key(key, command, names)
        values = {**inherited, **own}
        found = {
            names: {
                str(option.name): self._default(key, values[key], option, names)
                for key, option in _options(command).items()
                if key in values
            }
        }
        for name, inner in below.items():
            found |= self.defaults(inner, tables.get(name, {}), values, (*names, name))
        return found

    def _check_key(self, key: str, command: click.Command, names: tuple[str, ...]) -> None:
        if _SECRET_KEY.search(key):
            self._fail(f"{key} cannot be set here. Credentials come from the environment.")
        known = {name for _, inner in _commands(command) for name in _options(inner)}
        if key in known & _TYPED_ONLY:
            self._fail(f"{key} cannot be a standing setting. Type --{key} when you mean it.")
        if key not in known:
            from difflib import get_close_matches

            settable = sorted(known - _TYPED_ONLY)
            close = get_close_matches(key, [*settable, *getattr(command, "commands", ())], 1)
            hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(settable) or 'none'}."
            place = f" in [{'.'.join(names)}]" if names else ""
            self._fail(f"there is no setting {key}{place}. {hint}")

    def _default(self, key: str, value: Any, option: click.Option, names: tuple[str, ...]) -> Any:
        if _SECRET_IN_URL.search(str(value)) and key not in ("filter", "query"):
            self._fail(f"{key} holds a user name or password. Credentials come from the environment.")
        items = value if option.multiple and isinstance(value, list) else [value]
        try:
            typed = [self._as_typed(key, item, option) for item in items]
            for item in typed:
                option.type.convert(item, option, None)
        except (click.BadParameter, RuntimeError) as error:  # The latter is an unknown user after ~.
            self._fail(f"{key} does not suit `esknn {' '.join(names)}`: {error}")
        if not (self.is_named or all(_is_harmless(key, item) for item in typed)):
            # Click calls this only if neither the command line nor the environment gives the option.
            return partial(self._refuse, key, value)
        return typed if option.multiple else typed[0]

    def _as_typed(self, key: str, value: Any, option: click.Option) -> Any:
        """The value as the command line would give it, so that 1.5 or true cannot pass for 1."""
        if option.is_flag:
            if not isinstance(value, bool):
                raise click.BadParameter("it takes true or false, without quotes.")
            return value
        if isinstance(option.type, FieldNames) and isinstance(value, dict):
            if not all(isinstance(name, str) and name for name in value.values()):
                raise click.BadParameter('it takes names in quotes, such as {body = "honbun"}.')
            return value
        if isinstance(value, bool | list | dict):
            raise click.BadParameter("it takes one text or number.")
        if isinstance(option.type, click.Path) or (key == "archive" and "://" not in str(value)):
            # From the file's folder, so that a scheduled job can start anywhere.
            return str(self.path.parent / Path(str(value)).expanduser())
        return str(value)

    def _refuse(self, key: str, value: Any) -> NoReturn:
        self._fail(
            f"{key} = {value!r} is not taken from a file that was only found here, which may be anyone's. "
            f"If you trust it, add --settings {self.path} or set ESKNN_SETTINGS={self.path.resolve()}."
        )

    def _fail(self, problem: str) -> NoReturn:
        raise EsknnError(f"{self.path}: {problem}")


def _is_harmless(key: str, value: Any) -> bool:
    if key in _ADDRESSES and ":/" in value:
        return bool(_THIS_MACHINE.fullmatch(value))
    # On Windows, such a path is on another machine.
    return key in _HARMLESS and not str(value).startswith("\\\\")


def _commands(
    command: click.Command, names: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], click.Command]]:
    """The command and every one below it, each with the words that call it."""
    yield names, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, (*names, name))


def _options(command: click.Command) -> dict[str, click.Option]:
    """By their longest spelling, without the dashes."""
    return {
        max(option.opts, key=len).lstrip("-"): option
        for option in command.params
        if isinstance(option, click.Option) and option.expose_value
    }
