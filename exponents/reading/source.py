"""A file's contents, and what the user has said about how to read it."""

import io
import json
import lzma
import sys
import unicodedata
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_WORKBOOK_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # of .xlsx and .ods, and of .xls
_ENCODINGS = ["utf-8", "cp1252"]  # Excel's, where there is no byte-order mark


@dataclass(frozen=True)
class Dialect:
    """What cannot always be known from a file. Each is an option of the commands."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    skip: int = 0
    missing: tuple[str, ...] = ()
    transpose: bool = False


@dataclass(frozen=True)
class Source:
    path: str
    text: str = ""  # in NFC, without the skipped lines, and with "\n" for every line end
    dialect: Dialect = Dialect()
    workbook: bytes | None = None
    notes: tuple[str, ...] = ()

    @property
    def must_be_table(self) -> bool:
        suffixes = {suffix.lower() for suffix in Path(self.path).suffixes}
        said_so = self.dialect.delimiter or self.dialect.transpose
        return bool(self.workbook or said_so or suffixes & {".csv", ".tsv"})


def _unpacked(path: str, data: bytes) -> bytes:
    from xopen import xopen

    try:
        with xopen(io.BytesIO(data), "rb", threads=0) as file:
            return file.read()
    except (EOFError, ImportError, OSError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"{path} cannot be unpacked: {error}") from None


def _is_json(text: str) -> bool:
    start = text[:1000].lstrip()
    with suppress(ValueError):
        return start.startswith(("[", "{")) and bool(json.JSONDecoder().raw_decode(text.lstrip()))
    return False


def read_source(path: str, dialect: Dialect) -> Source:
    """A text file or a workbook, which may be compressed. The path "-" is standard input."""
    from bs4 import UnicodeDammit

    data = _unpacked(path, sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    if data.startswith(_WORKBOOK_SIGNATURES):
        return Source(path, dialect=dialect, workbook=data)
    if dialect.sheet is not None:
        raise ValueError(f"{path} is not a workbook, so it has no sheets; drop --sheet")

    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = unicodedata.normalize("NFC", decoded.unicode_markup or "")
    encoding = decoded.original_encoding or "utf-8"
    if "\0" in text or not (encoding in _ENCODINGS or encoding.startswith("utf-")):
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or cp1252; save it as 'CSV UTF-8'")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    text = "".join(text.split("\n", dialect.skip)[dialect.skip :])
    if not text or text.isspace():
        raise ValueError(f"{path} is empty" + (", after --skip" if dialect.skip else ""))
    if _is_json(text):
        raise ValueError(f"{path} is JSON, which is not read; save it as CSV")
    return Source(path, text, dialect, notes=("read as cp1252",) if encoding == "cp1252" else ())
