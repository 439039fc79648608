"""Turtle, read a statement at a time where need be, so that a bad line costs only itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from pyoxigraph import RdfFormat, parse, serialize

from kbsparql.sources.dumps.lines import STATEMENT

Line = tuple[int, str]
"""A line's number and text."""

DIRECTIVE = re.compile(rb"^[ \t]*(?:@prefix|@base|(?i:prefix|base)[ \t]+\S*[ \t]*<)", re.MULTILINE)

_FULL_STOP = re.compile(r"\.\s*(?:#.*)?$")
_BLANK = re.compile(r"\s*(?:#|$)")
# Everything that can hold a long string's quotes without opening one, and those quotes.
_QUOTING = re.compile(r"""\"{3}|'{3}|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|<[^\s<>]*>|\\.|#.*""")
_STATEMENT = re.compile(STATEMENT)
_STATEMENTS_PER_BATCH = 5_000
_LINES_PER_STATEMENT = 100_000
_REPAIRS_PER_STATEMENT = 20


class TurtleReader:
    """Turns a file's lines into N-Triples, and tells `skip` the number of each bad one."""

    def __init__(self, skip: Callable[[int], None]) -> None:
        self._skip = skip
        self._prefixes: dict[str, str] = {}
        self._base: str | None = None

    def read(self, lines: Iterable[Line]) -> Iterator[bytes]:
        statements = _statements(lines)
        while batch := list(islice(statements, _STATEMENTS_PER_BATCH)):
            try:
                yield self._parse_adjacent(batch)
            except SyntaxError:
                yield b"".join(map(self._repair, batch))

    def _parse_adjacent(self, batch: list[list[Line]]) -> bytes:
        if not all(_FULL_STOP.search(statement[-1][1]) for statement in batch[:-1]):
            raise SyntaxError  # Lines from different places could pass for one statement.
        return self._parse([line for statement in batch for line in statement], lenient=False)

    def _parse(self, lines: list[Line], *, lenient: bool) -> bytes:
        header = "".join(f"@prefix {name}: <{iri}> . " for name, iri in self._prefixes.items())
        text = header + "\n".join(text for _, text in lines)
        parser = parse(text, RdfFormat.TURTLE, base_iri=self._base, lenient=lenient)
        triples = serialize(parser, format=RdfFormat.N_TRIPLES) or b""
        if lenient and not all(map(_STATEMENT.match, triples.decode().split("\n")[:-1])):
            return self._parse(lines, lenient=False)
        self._prefixes, self._base = parser.prefixes, parser.base_iri
        return triples

    def _attempt(self, lines: list[Line]) -> bytes | int:
        """The triples, or the index of the line where the parser stopped."""
        try:
            return self._parse(lines, lenient=True)
        except SyntaxError as error:
            return min((error.lineno or 1), len(lines)) - 1

    def _repair(self, lines: list[Line]) -> bytes:
        """What a statement says once its bad lines are gone."""
        outcome = self._attempt(lines)
        for _ in range(_REPAIRS_PER_STATEMENT):
            if isinstance(outcome, bytes):
                return outcome
            # A parser notices a line that was cut short only on the next one.
            trials = []
            for index in range(outcome, max(outcome - 2, -1), -1):
                rest = _without(lines, index)
                result = self._attempt(rest)
                trials.append((len(lines) if isinstance(result, bytes) else result, index, result))
                if isinstance(result, bytes):
                    break
            _, index, outcome = max(trials)
            self._drop(lines[index])
            lines = _without(lines, index)
        return outcome if isinstance(outcome, bytes) else b"".join(map(self._alone, lines))

    def _alone(self, line: Line) -> bytes:
        outcome = self._attempt([line])
        if isinstance(outcome, bytes):
            return outcome
        self._drop(line)
        return b""

    def _drop(self, line: Line) -> None:
        if not _BLANK.match(line[1]):
            self._skip(line[0])


def _without(lines: list[Line], index: int) -> list[Line]:
    """A statement less one line. If that line ended it, the one before now does."""
    before, after = lines[:index], lines[index + 1 :]
    if before and not after:
        number, text = before.pop()
        before.append((number, re.sub(r"[;,]\s*$", ".", text)))
    return before + after


def _statements(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Runs of adjacent lines, cut after each full stop that is outside a long string."""
    run: list[Line] = []
    quote, previous = "", 0
    for line in lines:
        number, text = line
        if run and (number != previous + 1 or len(run) == _LINES_PER_STATEMENT):
            yield run
            run, quote = [], ""
        previous = number
        if not quote and _BLANK.match(text):
            continue
        run.append(line)
        if '"""' in text or "'''" in text:
            quote = _open_quote(text, quote)
        if not quote and _FULL_STOP.search(text):
            yield run
            run = []
    if run:
        yield run


def _open_quote(text: str, quote: str) -> str:
    """The quotes of the long string that is open after a line, given those open before it."""
    position = 0
    while True:
        if quote:
            closing = re.compile(rf"(?:[^\\]|\\.)*?{quote}").match(text, position)
            if not closing:
                return quote
            quote, position = "", closing.end()
        elif token := _QUOTING.search(text, position):
            quote, position = (token[0] if token[0] in ('"""', "'''") else ""), token.end()
        else:
            return ""
