"""A file's text, and what the user has said about how to read it."""

import io
import sys
from dataclasses import dataclass, replace
from pathlib import Path

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # those that Excel writes, in western languages
_WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"


@dataclass(frozen=True)
class Source:
    path: str
    text: str  # every line ends in "\n"
    delimiter: str | None = None
    decimal: str | None = None
    note: str = ""

    @property
    def must_be_table(self) -> bool:
        return bool(self.delimiter) or Path(self.path).suffix.lower() in (".csv", ".tsv")

    def fasta(self) -> list[tuple[str, str]]:
        """The names and the sequences, if it is a FASTA file. Lower case only marks repeats."""
        if not self.text[:1000].lstrip().startswith(">"):
            return []
        records = (record.partition("\n") for record in f"\n{self.text.lstrip()}".split("\n>")[1:])
        return [(name.strip().split(" ")[0], "".join(s.split()).upper()) for name, _, s in records]


def _workbook(path: str, data: bytes) -> Source:
    import pandas as pd
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=str, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(f"{path} is not a workbook that can be read: {error}") from None
    name = max(sheets, key=lambda name: sheets[name].size)
    text = sheets[name].to_csv(header=False, index=False, lineterminator="\n")
    return Source(path, text, ",", note=f"sheet {name!r}, the largest" * (len(sheets) > 1))


def _plain(path: str, data: bytes) -> Source:
    from charset_normalizer import from_bytes

    found = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in (text := str(found)):
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or cp1252; save it as 'CSV UTF-8'")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return Source(path, text, note="read as cp1252" * (found.encoding == "cp1252"))


def read_source(path: str, delimiter: str | None = None, decimal: str | None = None) -> Source:
    """A text file, a workbook, or standard input for "-"."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    source = (_workbook if Path(path).suffix.lower() in _WORKBOOKS else _plain)(path, data)
    if not source.text or source.text.isspace():
        raise ValueError(f"{path} is empty")
    return replace(source, delimiter=source.delimiter or delimiter, decimal=decimal)
