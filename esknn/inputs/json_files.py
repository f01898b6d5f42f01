"""JSON Lines, and JSON documents of any size."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from esknn.articles import Article
from esknn.errors import InputError
from esknn.inputs.columns import candidates, holds_articles
from esknn.inputs.objects import Objects
from esknn.inputs.source import FileError, Source
from esknn.inputs.text import BAD_BYTE, CODE_FENCE, MAX_RECORD_LENGTH, Text, bad_bytes, too_long

MAX_NESTING = 100

_COMMENTS = r"(?:\s*(?://|```).*\n)*\s*"
_START = re.compile(rf'{_COMMENTS}(?:\[\s*)?\{{\s*"')
_ARRAY = re.compile(rf"{_COMMENTS}\[\s*(?:[{{\]]|$)")
_SPREAD_OBJECT = re.compile(rf'{_COMMENTS}\{{(?:.*[,\[{{])? *\n\s*(?:"|\s\{{)')
_SECOND_OBJECT = re.compile(r"\} *\n\{")
_PIECE_LENGTH = 1 << 16
_STARTS = {"start_map": dict, "start_array": list}
_ENDS = frozenset(("end_map", "end_array"))


def looks_like_json(head: str) -> bool:
    return bool(_START.match(head))


def read_json(source: Source, text: Text) -> Iterator[Article]:
    """Told apart by their content, because each is often saved under the other's extension."""
    objects = Objects(source)
    if _ARRAY.match(text.head):
        path: list[str] | None = ["item"]
    else:
        path = None if _SECOND_OBJECT.search(text.head) else _wrapped_path(source, text.head)
    if path or _SPREAD_OBJECT.match(text.head):
        for record in _document(source, text, path or []):
            try:
                yield objects.to_article(record)
            except InputError as error:
                source.reject(error)
    else:
        yield from _lines(source, text, objects)
    objects.finish()


def _lines(source: Source, text: Text, objects: Objects) -> Iterator[Article]:
    loads, to_article = orjson.loads, objects.to_article
    # The parser works on UTF-8, so decoding that first would double the cost of a long article.
    is_raw = source.encoding == "utf_8" and "\n" in text.head
    lines: Iterator[str | bytes] = text.utf8_lines() if is_raw else text.lines()
    for source.position, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            try:
                yield to_article(loads(line))
            except orjson.JSONDecodeError:
                yield from map(to_article, _unusual_line(source, line))
        except InputError as error:
            source.reject(error)


def _unusual_line(source: Source, raw: str | bytes) -> list[Any]:
    """The value, if any, of a line that is not plain JSON."""
    line = raw if isinstance(raw, str) else raw.decode("utf-8", "esknn")
    if len(line) > MAX_RECORD_LENGTH:
        raise FileError(too_long("line"))
    # Files that were joined end to end may each have had a byte order mark.
    line = line.lstrip("\ufeff")
    if not line.strip() or line.startswith(("//", CODE_FENCE)):
        return []
    if BAD_BYTE in line:
        raise InputError(bad_bytes(source))
    try:
        return [orjson.loads(line)]
    except orjson.JSONDecodeError as error:
        cause = f"{error.msg} at column {error.pos + 1}"
        raise InputError(_not_json(cause, line[max(error.pos - 20, 0) :])) from None


def _document(source: Source, text: Text, path: list[str]) -> Iterator[Any]:
    """The values at a path, in which "item" stands for each element of an array.

    ijson's own `items` has no limit on nesting, and takes memory by its square.
    """
    outside: list[str] = []
    inside: list[Any] = []
    key, length = "", 0
    for events, size in _events(source, text):
        length += size
        for event, value in events:
            if event == "map_key":
                key = value
                if not inside:
                    outside[-1] = key
            elif event in _ENDS:
                closed = (inside or outside).pop()
                if not inside and not isinstance(closed, str):
                    length = 0
                    yield closed
            else:
                if opens := _STARTS.get(event):
                    value = opens()
                    if len(inside) + len(outside) >= MAX_NESTING:
                        raise source.error(f"this is nested more than {MAX_NESTING} deep")
                if not inside and outside != path:
                    outside += ["item"] if opens else []
                    continue
                if inside and type(inside[-1]) is dict:
                    inside[-1][key] = value
                elif inside:
                    inside[-1].append(value)
                if opens:
                    inside.append(value)
                elif not inside:
                    yield value
        if length > MAX_RECORD_LENGTH:
            raise source.error(too_long("object"))


def _events(source: Source, text: Text) -> Iterator[tuple[list[tuple[str, Any]], int]]:
    """The parser's events and the length of each line, or of each piece of a long one."""
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True, allow_comments=True, use_float=True)
    source.position, size, piece, is_new_line = 1, _PIECE_LENGTH, "", True
    try:
        while piece := text.stream.readline(size):
            if BAD_BYTE in piece:
                raise source.error(bad_bytes(source))
            parser.send(b" " if is_new_line and piece.startswith(CODE_FENCE) else piece.encode())
            yield events, len(piece)
            # The parser reads an unfinished string again with each piece, so the pieces must grow.
            size = _PIECE_LENGTH if events or len(piece) < size else 2 * size
            events.clear()
            is_new_line = piece[-1] == "\n"
            source.position += is_new_line
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise source.error(_not_json(f"{cause}; is a comma or a bracket missing or spare?", piece)) from None
    finally:
        with suppress(ijson.JSONError):
            parser.close()


def _wrapped_path(source: Source, head: str) -> list[str] | None:
    """Where the articles are in a document such as {"total": 2, "articles": [{…}, {…}]}."""
    if not re.search(r":\s*\[\s*\{", head):
        return None
    import ijson

    keys: dict[str, list[str]] = {"": []}
    key = None
    with suppress(ijson.JSONError, UnicodeError):
        for prefix, event, value in ijson.parse(head.encode(), buf_size=1024, allow_comments=True):
            if prefix.count(".") > MAX_NESTING:
                break
            if key and event != "start_array":
                keys.setdefault(key[0], []).append(key[1])
            key = (prefix, value) if event == "map_key" else None
    fields = {field: path.partition(".")[0] for field, path in source.options.fields.items()}
    outer = candidates(keys.pop(""), fields)
    for prefix, names in () if "body" in outer else keys.items():
        inner = candidates(names, fields).keys() | ({"id", "body"} if "_source" in names else set())
        # An article's own list of paragraphs or pictures has fewer of the fields than the article.
        is_fuller = "body" in inner and len(inner) >= max(len(outer), 2)
        if prefix.endswith(".item") and (is_fuller if outer else holds_articles(inner)):
            return prefix.split(".")
    return None


def _not_json(cause: str, near: str) -> str:
    return f"this is not valid JSON ({cause}): {near.strip()[:40]}"
