"""FASTA and FASTQ."""

import io
import re

from .source import Source

_FASTA = re.compile(r"(\s*[;#].*\n)*\s*>")
_FASTQ = re.compile(r"\s*@.*\n([A-Za-z.*-]+\n)+\+")


def records_in(source: Source) -> tuple[list[str], list[str], str]:
    """The ids; the sequences, in upper case; and the letters that stand for no symbol.

    The lists are empty for any other kind of file.
    """
    start = source.text[: 10**6]
    is_fasta = _FASTA.match(start)
    if not (is_fasta or _FASTQ.match(start)):
        return [], [], ""
    from Bio import SeqIO

    text = io.StringIO(source.text.lstrip())
    try:
        records = list(SeqIO.parse(text, "fasta-pearson" if is_fasta else "fastq"))
    except ValueError as error:
        raise ValueError(f"{source.path} is not valid FASTQ: {error}") from None
    sequences = [str(record.seq).upper().replace("\t", "") for record in records]
    # N is an unknown base, but in a protein it is asparagine. Only proteins have these letters.
    is_protein = any(letter in sequence for sequence in sequences for letter in "EFILPQ")
    return [record.id for record in records], sequences, "X-.*" if is_protein else "N-.*"
