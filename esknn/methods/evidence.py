"""What a method that consults no neighbours shows in their place."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Share:
    name: str
    share: float
    """In the article."""
    usual: float
    """In the suggested category."""


@dataclass(frozen=True)
class Evidence:
    words: int
    """How many were read."""
    shares: list[Share] = field(default_factory=list)

    def __str__(self) -> str:
        shares = (f"{each.name} {each.share:.1%} (usually {each.usual:.1%})" for each in self.shares)
        return "\n".join([f"{self.words:,} words read", *shares])
