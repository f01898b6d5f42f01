"""From JSON objects, whatever their keys, to articles."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from esknn.articles import Article
from esknn.dates import clean_date
from esknn.errors import InputError
from esknn.inputs.cells import split_categories
from esknn.inputs.columns import OWN_COLUMNS, Layout, candidates, holds_articles, no_text, not_found
from esknn.inputs.records import FIELDS, confirmation_of, suggested_of, value_at
from esknn.inputs.source import FileError, Source, log

Converter: TypeAlias = Callable[[dict[str, Any]], Article]

_MOST_SHAPES = 1024
_EXACT_UP_TO = 2**53


class Objects:
    """Reads the objects of one file. Those with the same keys share a layout, which is worked out once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._fields = source.options.fields
        self._paths = [part for name in self._fields.values() for part in name.split("+") if "." in part]
        self._converters: dict[tuple[str, ...], Converter] = {}
        self._keys: dict[str, None] = {}
        self._taken: set[str] = set()
        self._outranked: set[str] = set()
        self._has_body = False

    def to_article(self, record: Any) -> Article:
        if type(record) is not dict:
            raise InputError('this is not a JSON object, such as {"id": "1", "body": "…"}')
        if "_source" in record and isinstance(record["_source"], dict):
            # As Elasticsearch and its dump tools write a document.
            record = {"id": record.get("_id"), **record["_source"]}
        try:
            for path in self._paths:
                if (value := value_at(record, path)) is not None:
                    record[path] = value
            keys = tuple(record)
            return (self._converters.get(keys) or self._learn(keys))(record)
        except RecursionError:
            raise InputError("this object is nested too deeply") from None

    def finish(self) -> None:
        """A field may be missing from any one object, so a misspelt name shows only at the end."""
        if self._keys and (cause := not_found(self._fields, list(self._keys))):
            self._source.position = 0
            raise self._source.error(cause)

    def _learn(self, keys: tuple[str, ...]) -> Converter:
        # If tags lost to category once, they are not the categories of an object that has no category.
        layout = Layout(["" if key in self._outranked else key for key in keys], self._fields)
        self._remember(layout)
        if len(self._converters) >= _MOST_SHAPES:
            self._converters.clear()
        self._converters[keys] = self._converter(layout)
        return self._converters[keys]

    def _remember(self, layout: Layout) -> None:
        unused = [layout.names[column] for column in layout.unused]
        for key in unused:
            for field in candidates([key], self._fields):
                if key in self._taken and field != "date":
                    raise FileError(
                        f"{key} has been the {field} so far, but this object also has "
                        f"{layout.names[layout.columns[field][0]]}. Choose with --fields {field}=NAME"
                    )
                self._outranked.add(key)
        taken = set(layout.names).difference(unused)
        is_plain = set(layout.names) <= {*FIELDS, *OWN_COLUMNS}
        if taken and not is_plain and not (self._keys and taken <= self._taken):
            log.info("%s: %s.", self._source.part, layout.describe())
        self._taken |= taken
        self._has_body |= "body" in layout.columns
        if len(self._keys) < _MOST_SHAPES:
            self._keys |= dict.fromkeys(layout.names)

    def _converter(self, layout: Layout) -> Converter:
        pick, options = layout.picker(), self._source.options
        separator, order = options.category_separator, options.date_order
        is_own = not OWN_COLUMNS.isdisjoint(layout.names)
        has_body = "body" in layout.columns

        def convert(record: dict[str, Any]) -> Article:
            values = [*record.values(), None]
            id, title, body, categories, date = pick(values)
            if type(id) is float and abs(id) > _EXACT_UP_TO:
                raise InputError(f"the id {id} has too many digits for a number. Put it in quotes")
            if type(categories) is str:
                categories = split_categories(categories, separator)
            article = Article(id, title, body, categories, clean_date(date, order) if order else date)
            if is_own:
                article.confirmed, article.suggested = confirmation_of(record), suggested_of(record, article)
            if not has_body:
                self._check_text(layout, values)
            return article

        return convert

    def _check_text(self, layout: Layout, values: Sequence[Any]) -> None:
        """An object may well lack its body, if others of the file have one."""
        if not self._has_body:
            layout.check_unused(values)
        if not layout.columns or not (self._has_body or holds_articles(layout.columns)):
            raise InputError(not_found(self._fields, layout.names) or no_text(layout.names))
