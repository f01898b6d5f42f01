"""From bytes, perhaps gzipped, to lines of text."""

import codecs
import gzip
import io
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, cast

from charset_normalizer import from_bytes

from esknn.inputs.source import WHAT_IS_READ, Source

# Of a line, a row or a JSON object. It leaves the longest article room for its quoting.
MAX_RECORD_LENGTH = 32_000_000
# Text shrinks to a tenth or so. Only a file of one repeated byte comes near gzip's best, a thousandth.
MAX_GZIP_RATIO = 500
ANY_RATIO_UP_TO = 4_000_000
BUFFER_SIZE = 1 << 18

CODE_FENCE = "```"
"""Comes along when a sample is copied from Markdown."""
BAD_BYTE = "\udcff"
"""Stands for bytes that do not decode, so that only their own article is lost. No text can hold it."""
codecs.register_error("esknn", lambda error: (BAD_BYTE, cast(UnicodeDecodeError, error).end))

_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp"]
# Python would keep the byte order mark, and lacks Windows' ① and 髙 in what everyone calls Shift_JIS.
_CODECS = {"utf-8": "utf-8-sig", "shift_jis": "cp932"}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip or Excel file, which esknn does not unpack here",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx, with no password",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a database",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"BZh9": "packed with bzip2, not gzip",
    b"\xfd7zXZ": "packed with xz, not gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd, not gzip",
    b"7z\xbc\xaf": "packed with 7-Zip, not gzip",
}


class Text(NamedTuple):
    head: str
    """The beginning, to tell the format by."""
    stream: "io.TextIOWrapper[io.BufferedReader]"

    def lines(self) -> Iterator[str]:
        """Each ends in a plain newline. One of over MAX_RECORD_LENGTH comes in pieces."""
        return iter(partial(self.stream.readline, MAX_RECORD_LENGTH + 1), "")

    def utf8_lines(self) -> Iterator[bytes]:
        """The same, not decoded."""
        return iter(partial(self.stream.buffer.readline, 4 * MAX_RECORD_LENGTH + 1), b"")


def open_text(source: Source, stream: io.BufferedReader) -> Text:
    """Waits only for the first bytes, so that a pipe's lines can be read as they come."""
    if stream.peek().startswith(b"\x1f\x8b"):
        stream = io.BufferedReader(_Unpacking(source, stream), BUFFER_SIZE)
    head = stream.peek()
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise source.error(f"this is {kind}. {WHAT_IS_READ}")
    is_all = stream.seekable() and len(head) < BUFFER_SIZE
    sample = head if is_all else _whole_characters(head)
    source.encoding = source.options.encoding or detect_encoding(sample)
    codec = _CODECS.get(codecs.lookup(source.encoding).name, source.encoding)
    return Text(head.decode(codec, "replace"), io.TextIOWrapper(stream, codec, "esknn"))


def detect_encoding(sample: bytes) -> str:
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    names = [match.encoding for match in matches]
    return "utf_8" if "utf_8" in names or not names else names[0]


def bad_bytes(source: Source) -> str:
    return (
        f"some bytes are not {encoding_name(source)}. If the whole file is in another encoding, "
        "name it with --encoding, such as cp932, euc-jp or utf-16-le"
    )


def encoding_name(source: Source) -> str:
    return source.encoding.upper().replace("_", "-")


def too_long(unit: str) -> str:
    return f"this {unit} is longer than {MAX_RECORD_LENGTH:,} characters"


def _whole_characters(head: bytes) -> bytes:
    """In each of the encodings, a character ends at any even offset that follows a byte below "0"."""
    ends = range(len(head) // 2 * 2, 0, -2)
    return head[: next((end for end in ends if head[end - 1] < ord("0")), len(head))]


class _Counted:
    """A pipe cannot tell how much of it has been read."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self.size = 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.size += len(data)
        return data


class _Unpacking(io.RawIOBase):
    def __init__(self, source: Source, packed: io.BufferedReader) -> None:
        self._source = source
        self._packed = _Counted(packed)
        self._unpacked = gzip.GzipFile(fileobj=cast(Any, self._packed), mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(buffer)
        if self._unpacked.tell() > max(ANY_RATIO_UP_TO, MAX_GZIP_RATIO * self._packed.size):
            raise self._source.error(
                f"this unpacks to over {MAX_GZIP_RATIO} times its size. If that is right, gunzip it first"
            )
        return size
