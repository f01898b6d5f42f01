"""What every benchmark needs: corpora, archives, a clock and a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import esknn

Result = TypeVar("Result")


class Process(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: bytes


def corpus_file(name: str, part: str) -> Path:
    """`part` is train or test."""
    if "ESKNN_DATA" not in os.environ:
        sys.exit("Set ESKNN_DATA to the folder of corpora: see docs/benchmarks.md.")
    return Path(os.environ["ESKNN_DATA"], name, f"{part}.jsonl.gz")


def work_folder() -> Path:
    """Where generated files and archives are kept from one run to the next."""
    folder = Path(os.environ.get("ESKNN_BENCHMARK_FOLDER") or Path(tempfile.gettempdir(), "esknn-benchmarks"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def archive_of(source: Path, analyzer: str = "extended") -> Path:
    """An embedded archive of the file, built once. Copy it before changing its articles."""
    folder = work_folder() / f"{source.parent.name}-{analyzer}"
    with esknn.open(folder) as archive:
        if not archive.store.exists():
            archive.index(esknn.read(source), analyzer=analyzer)
    return folder


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest time in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def run_esknn(*arguments: object) -> Process:
    """One command as a user runs it, start-up included."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "esknn", *map(str, arguments)], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"esknn {arguments[0]} failed.")
        output.seek(0)
        return Process(seconds, usage.ru_maxrss / 1024, output.read())


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
