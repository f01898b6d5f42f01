"""Turns the changes of one transaction into new segment files and a new manifest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from esknn.compute import Flags, Integers, map_ahead
from esknn.search.postings import SEGMENT_SIZE
from esknn.search.searcher import average_length
from esknn.stores.embedded.segments import Block, Entry
from esknn.stores.embedded.snapshot import Part

# A segment is rewritten once this share of its articles is dead.
_MAX_DEAD_SHARE = 0.2
# Postings are remade once avdl has moved by this factor. Search stays exact until then, only slower.
_MAX_DRIFT = 1.03


@dataclass
class _Draft:
    """A segment on its way into the next manifest. An empty name is a file that is still to be written."""

    block: Block
    alive: Flags
    articles: str = ""
    postings: str = ""
    postings_made_for: float = 1.0

    @classmethod
    def of(cls, block: Block, articles: str = "") -> "_Draft":
        return cls(block, np.ones(len(block), np.bool_), articles)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.alive))


class SegmentWriter:
    def __init__(self, folder: Path, parts: Sequence[Part]) -> None:
        self._folder = folder
        self._drafts = [
            _Draft(part.block, part.segment.alive, *part.entry.files, part.segment.average_length)
            for part in parts
        ]
        self._pending: list[Block] = []
        self._removed: list[int] = []

    def add(self, block: Block) -> None:
        while len(block):
            room = SEGMENT_SIZE - sum(map(len, self._pending))
            rows = np.arange(len(block))
            self._pending.append(block.take(rows[:room]))
            if len(block) >= room:
                # Read back from its file, a full segment takes no memory that the system cannot reclaim.
                name = Block.concatenate(self._pending).save(self._folder)
                self._drafts.append(_Draft.of(Block.load(self._folder / name), name))
                self._pending = []
            block = block.take(rows[room:])

    def remove(self, serials: Iterable[int]) -> None:
        self._removed.extend(serials)

    def finish(self) -> list[Entry]:
        """The new manifest. Postings are made only now, when the archive's avdl is known."""
        if self._pending:
            self._drafts.append(_Draft.of(Block.concatenate(self._pending)))
        removed = np.sort(np.array(self._removed, np.int64))
        groups: list[list[_Draft]] = []
        for draft in self._drafts:
            _bury(draft, removed)
            if len(draft):
                groups.append([draft])
                _merge_tail(groups)
        total_length = sum(float(draft.block.lengths.sum(where=draft.alive)) for draft in self._drafts)
        average = average_length(total_length, sum(map(len, self._drafts)))
        due = [group for group in groups if _needs_rewriting(group) or _needs_postings(group[0], average)]
        for group, written in zip(
            due, map_ahead(lambda group: self._write(group, average), due), strict=True
        ):
            group[:] = [written]
        return [Entry.of(draft.articles, draft.postings, draft.alive) for (draft,) in groups]

    def _write(self, group: list[_Draft], average: float) -> _Draft:
        draft = group[0]
        if _needs_rewriting(group):
            living = [draft.block.take(np.flatnonzero(draft.alive)) for draft in group]
            name = Block.concatenate(living).save(self._folder)
            draft = _Draft.of(Block.load(self._folder / name), name)
        draft.postings = draft.block.save_postings(self._folder, average)
        return draft


def _bury(draft: _Draft, removed: Integers) -> None:
    serials = draft.block.serials
    start, stop = np.searchsorted(removed, [serials[0], serials[-1] + 1])
    if stop > start:
        draft.alive = draft.alive.copy()
        draft.alive[np.searchsorted(serials, removed[start:stop])] = False


def _needs_rewriting(group: list[_Draft]) -> bool:
    first = group[0]
    return len(group) > 1 or not first.articles or len(first) < (1 - _MAX_DEAD_SHARE) * len(first.block)


def _needs_postings(draft: _Draft, average: float) -> bool:
    return not draft.postings or not 1 / _MAX_DRIFT < average / draft.postings_made_for < _MAX_DRIFT


def _merge_tail(groups: list[list[_Draft]]) -> None:
    """Merge the last segments while they are of like size: small writes leave logarithmically few behind."""
    while len(groups) > 1:
        older, newer = (sum(map(len, group)) for group in groups[-2:])
        if older > 2 * newer or older + newer > SEGMENT_SIZE:
            return
        groups[-2:] = [groups[-2] + groups[-1]]
