"""Kills `index`, `train` and `delete` at seeded moments, and checks the archive after each.

python -m scripts.kills [--kills 64] [--articles 10000] [--seed 0]
"""

import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import orjson
from click.testing import CliRunner

import esknn
from esknn.cli import main as esknn_main
from esknn.cli.demo import SAMPLE

JOBS = ("index", "train", "delete", "first index")
SIGNALS = (signal.SIGKILL, signal.SIGINT)


class State(NamedTuple):
    """All that a user can see of an archive."""

    articles: dict[str, esknn.Article]
    models: dict[str, int]
    neighbours: list[list[tuple[str, float]]]


class Undisturbed(NamedTuple):
    before: State | None
    after: State | None
    seconds: float
    """From opening the archive to the end."""


def state_of(folder: Path) -> State | None:
    with esknn.open(folder) as archive:
        if not archive.store.exists():
            return None
        suggestions = archive.classify(esknn.read(SAMPLE / "new.jsonl"))
        return State(
            {article.id: article for article in archive.export()},
            {name: model["articles"] for name, model in archive.info()["models"].items()},
            [[(neighbour.id, neighbour.score) for neighbour in each.neighbours] for each in suggestions],
        )


def generated(count: int, rng: random.Random) -> list[esknn.Article]:
    sample = list(esknn.read(SAMPLE / "archive.jsonl"))
    pairs = (rng.sample(sample, 2) for _ in range(count))
    return [
        replace(one, id=str(number), body=one.body + other.title) for number, (one, other) in enumerate(pairs)
    ]


class Trial:
    """An archive with a model and an editor's decision, and a command for each job that changes it."""

    def __init__(self, folder: Path, count: int, seed: int) -> None:
        self._rng = random.Random(seed)
        self._original, self.archive = folder / "original", folder / "archive"
        articles = generated(count, self._rng)
        with esknn.open(self._original) as archive:
            archive.index(articles[: count // 4])
            archive.train()
            archive.index(articles[: count // 2])
            archive.index([replace(articles[0], categories=["訂正"])], confirmed=True)
        # Half of these are new, and the rest unchanged or edited.
        edited = (replace(each, title=each.title + "続報" * (int(each.id) % 2)) for each in articles)
        file = folder / "news.jsonl"
        file.write_bytes(b"\n".join(orjson.dumps(article.to_record()) for article in edited))
        self._arguments = {
            "index": ["index", str(file)],
            "first index": ["index", str(file)],
            "train": ["train"],
            "delete": ["delete", *(article.id for article in articles[1 : count // 2 : 2])],
        }
        self._undisturbed: dict[str, Undisturbed] = {}

    def start(self, job: str, **options) -> subprocess.Popen:
        """Run the job on a fresh copy of the archive."""
        self._reset(job)
        command = [sys.executable, "-m", "esknn", *self._command(job)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)

    def kill(self, job: str, kind: signal.Signals, *, at_a_write: bool) -> str:
        """Kill at any moment of the work, or else just as a file is written. Say what became of the job."""
        seconds = self.expect(job).seconds
        while True:
            # A shell ignores Ctrl-C in the jobs that it runs in the background.
            process = self.start(job, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            self._wait_for(process, "*/*" if at_a_write else "*-wal")
            time.sleep(self._rng.uniform(0, 0.02 if at_a_write else seconds))
            process.send_signal(kind)
            said = process.communicate(timeout=60)[1]
            if process.returncode:
                break
        assert "Traceback" not in said, said
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 0)
            raise AssertionError("A process was left behind.")
        return self.check(job, said)

    def check(self, job: str, said: str) -> str:
        """The job was done whole or not at all, and running it again finishes it."""
        before, after, _ = self.expect(job)
        state = state_of(self.archive)
        assert state in (before, after), f"{job} was left half done."
        is_acknowledged = any(word in said for word in ("Added", "Trained", "Deleted"))
        assert state == after or not is_acknowledged, f"{job} was acknowledged and lost."
        again = CliRunner().invoke(esknn_main, self._command(job), catch_exceptions=False)
        logging.getLogger("esknn").setLevel(logging.WARNING)  # The command turned messages on.
        assert state_of(self.archive) == after, again.stderr
        assert not list(self.archive.glob("segments/*.draft")), "A draft was left behind."
        return "done" if state == after else "not begun"

    def expect(self, job: str) -> Undisturbed:
        if job not in self._undisturbed:
            process = self.start(job)
            self._wait_for(process, "*-wal")
            start = time.perf_counter()
            said = process.communicate()[1]
            seconds = time.perf_counter() - start
            assert process.returncode == 0, said
            before = None if job == "first index" else state_of(self._original)
            self._undisturbed[job] = Undisturbed(before, state_of(self.archive), seconds)
            assert self._undisturbed[job].after != before
        return self._undisturbed[job]

    def _command(self, job: str) -> list[str]:
        return [*self._arguments[job], "--archive", str(self.archive)]

    def _reset(self, job: str) -> None:
        shutil.rmtree(self.archive, ignore_errors=True)
        if job != "first index":
            shutil.copytree(self._original, self.archive)

    def _wait_for(self, process: subprocess.Popen, pattern: str) -> None:
        known = set(self.archive.glob(pattern))
        while process.poll() is None and set(self.archive.glob(pattern)) <= known:
            time.sleep(0.001)


@click.command(help=__doc__)
@click.option("--kills", default=64)
@click.option("--articles", default=10_000)
@click.option("--seed", default=0)
def main(kills: int, articles: int, seed: int) -> None:
    outcomes: Counter[tuple[str, str, str]] = Counter()
    with TemporaryDirectory() as folder:
        trial = Trial(Path(folder), articles, seed)
        plans = cycle(product((False, True), SIGNALS, JOBS))
        for _, (at_a_write, kind, job) in zip(range(kills), plans, strict=False):
            outcomes[job, kind.name, trial.kill(job, kind, at_a_write=at_a_write)] += 1
    for (job, kind, outcome), count in sorted(outcomes.items()):
        print(f"{job}, {kind}: {count} {outcome}")
    print(f"The archive was whole after each of {kills} kills, and running the job again finished it.")


if __name__ == "__main__":
    main()
