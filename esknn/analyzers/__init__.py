"""Analyzers turn articles into terms. Each is safe to call from many threads."""

from esknn.analyzers.base import Analyzer
from esknn.analyzers.plain import Bigram, Whitespace
from esknn.analyzers.pos import Pos
from esknn.analyzers.sudachi import Extended, Nouns
from esknn.errors import EsknnError

ANALYZERS: dict[str, type[Analyzer]] = {
    kind.name: kind for kind in (Extended, Nouns, Bigram, Whitespace, Pos)
}
DEFAULT_ANALYZER = Extended.name

__all__ = ["ANALYZERS", "DEFAULT_ANALYZER", "Analyzer", "analyzer_named"]


def analyzer_named(name: str) -> Analyzer:
    kind, _, segment = name.partition(":")
    if kind == Pos.name and segment.isdecimal():
        return Pos(int(segment))
    if name not in ANALYZERS:
        raise EsknnError(
            f"There is no analyzer {name!r} for this archive. Choose from {', '.join(ANALYZERS)}, "
            "or with an index URL also server:kuromoji, server:sudachi and server:cjk."
        )
    return ANALYZERS[name]()
