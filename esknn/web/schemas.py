"""The bodies of requests and responses, from which the OpenAPI description is made."""

from typing import Annotated, Any, Literal

from fastapi import Body
from pydantic import BaseModel, Field

from esknn.articles import Article

MAX_ARTICLES = 1000
_VERSION = "That of the stored article on which the decision rests."


class ArticleIn(BaseModel):
    id: str | int | None = Field(None, description="Derived from the content if it is left out.")
    title: str | None = None
    body: str | None = None
    categories: list[str] | str | None = None
    date: str | None = None

    def to_article(self) -> Article:
        return Article(self.id, self.title, self.body, self.categories, self.date)


Articles = Annotated[list[ArticleIn], Field(max_length=MAX_ARTICLES)]
Ids = Annotated[list[str], Body(max_length=MAX_ARTICLES)]


class ConfirmIn(ArticleIn):
    categories: list[str] | str
    version: str | None = Field(None, description=f"{_VERSION} Leave it out for a new article.")


class UndoIn(BaseModel):
    id: str | int
    version: str = Field(description=_VERSION)


class CompareIn(BaseModel):
    article: ArticleIn
    neighbour: str = Field(description="The id of an archived article.")


class Confirmed(BaseModel):
    at: str
    previous: list[str] = Field(description="The categories before. Empty if the article was new.")
    history: list[dict[str, Any]] = Field([], description="What else undoing brings back.")


class ArticleOut(BaseModel):
    id: str
    title: str
    body: str
    categories: list[str]
    date: str | None = None


class StoredOut(ArticleOut):
    confirmed: Confirmed | None = None
    version: str


class RankedOut(BaseModel):
    category: str
    score: float


class NeighbourOut(BaseModel):
    id: str
    title: str
    categories: list[str]
    score: float
    terms: list[str] = Field(description="The shared words that weigh most.")


class SuggestionOut(BaseModel):
    id: str
    method: str
    status: Literal["review", "accept", "abstain"]
    categories: list[str] = Field(description="The set to assign.")
    ranking: list[RankedOut]
    neighbours: list[NeighbourOut]
    reason: str | None = Field(None, description="Why the method abstained.")
    link: str | None = None
    date: str | None = None
    title: str
    body: str


class UndoOut(BaseModel):
    article: StoredOut | None = Field(description="Null if the article has left the archive.")


class CompareOut(BaseModel):
    words: list[str] = Field(description="Folded to one width and to lower case.")


class HealthOut(BaseModel):
    status: Literal["ok"]


class ArchiveOut(BaseModel):
    name: str
    articles: int
    categories: dict[str, int] = Field(description="The number of articles in each.")
    read_only: bool
    method: str
    voters: int = Field(description="How many neighbours the method consults.")


class QueueEntry(BaseModel):
    position: int
    heading: str
    categories: list[str]
    confirmed: bool


class QueueArticle(BaseModel):
    article: ArticleOut
    stored: StoredOut | None = Field(description="The same article in the archive, if it is there.")


class PairOut(BaseModel):
    similarity: float
    articles: list[StoredOut]


class MixUpOut(BaseModel):
    categories: list[str]
    pairs: int


class AuditOut(BaseModel):
    state: Literal["idle", "running", "done"]
    articles: int = Field(description="How many have been read.")
    total: int = Field(description="The number of pairs, before `offset` and `limit`.")
    pairs: list[PairOut]
    mix_ups: list[MixUpOut]


class ErrorOut(BaseModel):
    error: str


class ConflictOut(ErrorOut):
    reason: Literal["changed", "unrelated"] | None = None
    current: StoredOut | None = Field(None, description="What the archive holds under the id.")
