"""Progress bars, with rate and time left."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event
from rich import progress
from rich.console import Console
from rich.text import Text

from esknn.cli.terminal import say
from esknn.progress import Advance, Progress


class _Rate(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        if not task.completed:
            return Text()
        rate = f", {task.speed:,.0f}/s" if task.speed and task.speed >= 1 else ""
        return Text(f"{task.completed:,.0f} {task.fields['unit']}{rate}")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """The first run of each command waits for the compiler, and should not look stuck."""

    is_given = False

    def on_start(self, _: object) -> None:
        if not self.is_given:
            self.is_given = True
            say("Compiling esknn's inner loops for this machine. Later runs skip this.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())


class Bars(Progress):
    @contextmanager
    def task(self, description: str, total: int | None = None, unit: str = "articles") -> Iterator[Advance]:
        columns = (
            "{task.description}",
            progress.BarColumn(),
            _Rate(),
            progress.TimeRemainingColumn(compact=True),
        )
        bar = progress.Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        with bar:
            task = bar.add_task(description, total=total, unit=unit)
            yield lambda done, total=None: bar.update(task, advance=done, total=total or None)
