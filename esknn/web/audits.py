"""An audit that runs in the background, because on a large archive it outlasts a request."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Lock, Thread
from typing import Any

from esknn.archive import Archive
from esknn.auditing import Audit, MixUp
from esknn.progress import Advance, Progress

_MIX_UPS_SHOWN = 30


class Audits(Progress):
    """The latest audit of one archive, which all editors share."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._starting = Lock()
        self._latest: Future[tuple[Audit, list[MixUp]]] | None = None
        self._read = 0

    @contextmanager
    def task(self, description: str, total: int | None = None, unit: str = "articles") -> Iterator[Advance]:
        def advance(done: int, total: int | None = None) -> None:
            self._read += done

        yield advance

    def start(self) -> None:
        """Unless one is running."""
        with self._starting:
            if self._latest is None or self._latest.done():
                self._latest, self._read = Future(), 0
                # A daemon, so that stopping the server does not wait for it.
                Thread(target=self._run, args=[self._latest], daemon=True).start()

    def page(self, categories: list[str], offset: int, limit: int) -> dict[str, Any]:
        """Some of the pairs, or of those that mix up two `categories`, as their articles are now."""
        latest = self._latest
        if latest is None or not latest.done():
            state = "running" if latest else "idle"
            return {"state": state, "articles": self._read, "total": 0, "pairs": [], "mix_ups": []}
        found, mix_ups = latest.result()
        pairs = found.pairs
        if categories:
            pairs = [pair for pair in pairs if (min(categories), max(categories)) in pair.mix_ups()]
        shown = pairs[offset : offset + limit]
        now = self._archive.get([article.id for _, *articles in shown for article in articles])
        return {
            "state": "done",
            "articles": found.articles,
            "total": len(pairs),
            "pairs": [
                {
                    "similarity": similarity,
                    "articles": [now[first.id].to_record(), now[second.id].to_record()],
                }
                for similarity, first, second in shown
                if first.id in now and second.id in now
            ],
            "mix_ups": [mix_up._asdict() for mix_up in mix_ups],
        }

    def _run(self, outcome: Future[tuple[Audit, list[MixUp]]]) -> None:
        try:
            found = Archive(self._archive.store, progress=self).audit()
            outcome.set_result((found, found.mix_ups[:_MIX_UPS_SHOWN]))
        except Exception as error:
            outcome.set_exception(error)
