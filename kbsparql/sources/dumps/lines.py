"""Lines that hold one whole N-Triples or N-Quads statement, split a column at a time."""

import codecs
import re
import sys
from collections.abc import Iterator
from typing import IO

import polars as pl

from kbsparql.errors import SourceError

CHUNK_BYTES = 8 << 20
MAX_LINE_BYTES = 64 << 20

# Wider than the standard: DBpedia's IRIs hold bare percent signs, backslashes and worse.
_IRI = r"<[A-Za-z][A-Za-z0-9+.\-]*:[^\x00-\x20<>]*>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9_\-]+)"
_STRING = r""""(?:[^"\\]|\\[tbnrf"'\\]|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8})*\""""
_ANNOTATION = rf"(?:@[A-Za-z][A-Za-z0-9\-]*|\^\^{_IRI})?"
_END = rf'[ \t]*(?:{_NODE}[ \t]*)?\.[ \t]*(?:#[^"]*)?$'
STATEMENT = rf"^[ \t]*{_NODE}[ \t]*{_IRI}[ \t]*(?:{_NODE}|{_STRING}{_ANNOTATION}){_END}"

_ESCAPE = re.compile(r"""\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|([tbnrf"'\\]))""")
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
_NOT_UTF8 = b"(not UTF-8)"


def chunks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """A stream in pieces of whole lines. Each line has its line break before it."""
    start = b"\n" + stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    while (body := stream.read(CHUNK_BYTES)) or len(start) > 1:
        end = stream.readline(MAX_LINE_BYTES)
        if len(end) == MAX_LINE_BYTES:
            raise SourceError(
                f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB. "
                "Give N-Triples, N-Quads or Turtle."
            )
        yield b"".join((start, body, end))
        start = b"\n"


def lines_of(chunk: bytes) -> pl.Series:
    """A chunk's lines. One that is not UTF-8 is replaced by one that is no statement."""
    # The leading line break keeps Polars from taking the text for an archive.
    try:
        return pl.read_lines(chunk).to_series()[1:]
    except pl.exceptions.ComputeError:
        return lines_of(b"\n".join(map(_if_utf8, chunk.split(b"\n"))))


def split(statements: pl.Series) -> pl.DataFrame:
    """`subject`, `predicate` and `rest` of the lines that match STATEMENT and start with an IRI."""
    if statements.str.starts_with("<").not_().any():
        statements = statements.str.strip_chars_start(" \t")
        statements = statements.filter(statements.str.starts_with("<"))
    subject, predicate, rest = statements.str.splitn(">", 3).struct.unnest()
    return pl.DataFrame(
        {
            "subject": subject.str.strip_prefix("<"),
            "predicate": predicate.str.strip_chars_start(" \t<"),
            "rest": rest.str.strip_chars_start(" \t"),
        }
    )


def with_iris(triples: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The subjects and objects of the triples whose object is an IRI. Escapes are left in."""
    kept = triples.filter(triples["rest"].str.starts_with("<"))
    objects = kept["rest"].str.splitn(">", 2).struct.field("field_0")
    return kept["subject"], objects.str.strip_prefix("<")


def with_texts(triples: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The subjects and objects of the triples whose object is a literal. Escapes are left in."""
    kept = triples.filter(triples["rest"].str.starts_with('"'))
    return kept["subject"], kept["rest"].str.strip_prefix('"').str.replace(
        f'"{_ANNOTATION}{_END}', ""
    )


def unescape(terms: pl.Series, *, iris: bool) -> pl.Series:
    """Read backslash escapes. In an IRI only code points are escaped."""

    def character(escape: re.Match[str]) -> str:
        if escape[3]:
            return escape[0] if iris else _ESCAPED[escape[3]]
        code = int(escape[1] or escape[2], 16)
        return chr(code) if code <= sys.maxunicode else "\ufffd"

    def read(term: str) -> str:
        # Old releases write a character beyond 16 bits as two surrogates.
        units = _ESCAPE.sub(character, term).encode("utf-16", "surrogatepass")
        return units.decode("utf-16", "replace")

    rows = terms.str.contains("\\", literal=True).arg_true()
    if rows.is_empty():
        return terms
    return terms.clone().scatter(rows, [read(term) for term in terms.gather(rows).to_list()])


def _if_utf8(line: bytes) -> bytes:
    try:
        line.decode()
    except UnicodeDecodeError:
        return _NOT_UTF8
    return line
