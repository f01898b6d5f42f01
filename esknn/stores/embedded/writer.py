"""Turns the changes of one transaction into new segment files and a new manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from esknn.compute import Integers, map_ahead
from esknn.files import load_arrays
from esknn.search.postings import SEGMENT_SIZE
from esknn.search.searcher import average_length
from esknn.stores.embedded.segments import Block, SegmentFiles

# A segment is rewritten once this share of its articles is dead.
_MAX_DEAD_SHARE = 0.2
# Postings are remade once avdl has moved by this factor. Search stays exact until then, only slower.
_MAX_DRIFT = 1.03


@dataclass
class _Plan:
    """A segment of the next manifest: the live articles of one or more present ones."""

    sources: list[SegmentFiles]
    articles: int
    is_intact: bool


class SegmentWriter:
    def __init__(self, folder: Path, manifest: Sequence[SegmentFiles]) -> None:
        self._folder = folder
        self._manifest = list(manifest)
        self._pending: list[Block] = []

    def add(self, block: Block) -> None:
        while len(block):
            room = SEGMENT_SIZE - sum(map(len, self._pending))
            rows = np.arange(len(block))
            self._pending.append(block.take(rows[:room]))
            if len(block) >= room:
                self._flush()
            block = block.take(rows[room:])

    def finish(self, dead: Integers) -> tuple[list[SegmentFiles], Integers]:
        """The new manifest, and those of the dead serials that its segments still hold.

        Postings are made only now, when the archive's avdl is known.
        """
        self._flush()
        plans: list[_Plan] = []
        total_length = 0.0
        for files in self._manifest:
            block = Block.load(self._folder / files.articles)
            alive = ~np.isin(block.serials, dead)
            total_length += float(block.lengths[alive].sum())
            if alive.any():
                plans.append(_Plan([files], int(alive.sum()), bool(alive.mean() >= 1 - _MAX_DEAD_SHARE)))
                _merge_tail(plans)
        average = average_length(total_length, sum(plan.articles for plan in plans))
        written = list(map_ahead(lambda plan: self._carry_out(plan, dead, average), plans))
        return [files for files, _ in written], np.concatenate([dead[:0], *(held for _, held in written)])

    def _flush(self) -> None:
        if self._pending:
            self._manifest.append(SegmentFiles(Block.concatenate(self._pending).save(self._folder), ""))
            self._pending = []

    def _carry_out(self, plan: _Plan, dead: Integers, average: float) -> tuple[SegmentFiles, Integers]:
        blocks = [Block.load(self._folder / files.articles) for files in plan.sources]
        if plan.is_intact:
            block, files = blocks[0], plan.sources[0]
        else:
            block = Block.concatenate(
                [part.take(np.flatnonzero(~np.isin(part.serials, dead))) for part in blocks]
            )
            files = SegmentFiles(block.save(self._folder), "")
        if not files.postings or self._has_drifted(files, average):
            files = SegmentFiles(files.articles, block.save_postings(self._folder, average))
        return files, block.serials[np.isin(block.serials, dead)]

    def _has_drifted(self, files: SegmentFiles, average: float) -> bool:
        made_for: float = load_arrays(self._folder / files.postings)[0]["average_length"]
        return not 1 / _MAX_DRIFT < average / made_for < _MAX_DRIFT


def _merge_tail(plans: list[_Plan]) -> None:
    """Merge the last segments while they are of like size: small writes leave logarithmically few behind."""
    while len(plans) > 1:
        older, newer = plans[-2:]
        articles = older.articles + newer.articles
        if older.articles > 2 * newer.articles or articles > SEGMENT_SIZE:
            return
        plans[-2:] = [_Plan(older.sources + newer.sources, articles, is_intact=False)]
