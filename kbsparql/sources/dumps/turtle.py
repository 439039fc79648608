"""Turtle, read a statement at a time where need be, so that a bad line costs only itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote_plus

from pyoxigraph import RdfFormat, parse, serialize

Line = tuple[int, str]
"""A line's number and text."""

DIRECTIVE = re.compile(rb"^[ \t]*(?:@prefix|@base|(?i:prefix|base)[ \t]+\S*[ \t]*<)", re.MULTILINE)

_BLANK = re.compile(r"\s*(?:#|$)")
# A long string's quotes, and all that can hold quotes or a hash sign that mean nothing.
_QUOTING = re.compile(r"""\"{3}|'{3}|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|<[^\s<>]*>|\\.|#.*""")
_UNFIT_IN_IRI = re.compile(r'%(?![0-9A-Fa-f]{2})|\\(?![uU][0-9A-Fa-f]{4})|[]["{}|^`\ue000-\uf8ff]')
_LINES_PER_RUN = 10_000
_LINES_PER_STATEMENT = 100_000
_REPAIRS_PER_STATEMENT = 20


class TurtleReader:
    """Turns a file's lines into N-Triples, and tells `skip` the number of each bad one."""

    def __init__(self, skip: Callable[[int], None]) -> None:
        self._skip = skip
        self._prefixes: dict[str, str] = {}
        self._base: str | None = None

    def read(self, lines: Iterable[Line]) -> Iterator[bytes]:
        for run in _runs(lines):
            try:
                yield self._parse("\n".join(text for statement in run for _, text in statement))
            except SyntaxError:
                yield b"".join(self._one_by_one(run))

    def _one_by_one(self, statements: list[list[Line]]) -> Iterator[bytes]:
        # A bad line that ends in a full stop cuts a statement in two, so failures stay together.
        failed: list[Line] = []
        for statement in statements:
            outcome = self._attempt(statement)
            if isinstance(outcome, int):
                failed += statement
                continue
            if failed:
                yield self._repair(failed)
                failed = []
            yield outcome
        if failed:
            yield self._repair(failed)

    def _parse(self, text: str) -> bytes:
        header = "".join(f"@prefix {name}: <{iri}> . " for name, iri in self._prefixes.items())
        parser = parse(header + text, RdfFormat.TURTLE, base_iri=self._base)
        triples = serialize(parser, format=RdfFormat.N_TRIPLES) or b""
        self._prefixes, self._base = parser.prefixes, parser.base_iri
        return triples

    def _attempt(self, lines: list[Line]) -> bytes | int:
        """The triples, or the index of the line where the parser stopped."""
        try:
            return self._parse(_QUOTING.sub(_valid_iri, "\n".join(text for _, text in lines)))
        except SyntaxError as error:
            return min((error.lineno or 1), len(lines)) - 1

    def _repair(self, lines: list[Line]) -> bytes:
        """What a statement says once its bad lines are gone."""

        def merit(trial: tuple[int, bytes | int]) -> tuple[bool, int]:
            result = trial[1]
            return (True, result.count(b"\n")) if isinstance(result, bytes) else (False, result)

        outcome = self._attempt(lines)
        for _ in range(_REPAIRS_PER_STATEMENT):
            if isinstance(outcome, bytes):
                return outcome
            # A parser notices a line that was cut short only on the next one.
            suspects = [outcome, outcome - 1] if outcome else [outcome]
            trials = [(index, self._attempt(_without(lines, index))) for index in suspects]
            index, outcome = max(trials, key=merit)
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


def _valid_iri(token: re.Match[str]) -> str:
    """A token, with what DBpedia leaves bare in an IRI escaped."""
    if not token[0].startswith("<"):
        return token[0]
    return _UNFIT_IN_IRI.sub(lambda character: quote_plus(character[0]), token[0])


def _without(lines: list[Line], index: int) -> list[Line]:
    """A statement less one line. If that line ended it, the one before now does."""
    before, after = lines[:index], lines[index + 1 :]
    if before and not after:
        number, text = before.pop()
        before.append((number, re.sub(r"[;,]\s*$", ".", _scan(text, "")[0])))
    return before + after


def _runs(lines: Iterable[Line]) -> Iterator[list[list[Line]]]:
    """Runs of adjacent lines, each cut into statements at the lines that end in a full stop."""
    run: list[list[Line]] = [[]]
    quote, previous, size = "", 0, 0
    for line in lines:
        number, text = line
        full = size >= (_LINES_PER_STATEMENT if run[-1] else _LINES_PER_RUN)
        if size and (full or number != previous + 1):
            yield run
            run, quote, size = [[]], "", 0
        previous = number
        if quote or not _BLANK.match(text):
            run[-1].append(line)
            size += 1
            if quote or "#" in text or '"""' in text or "'''" in text:
                text, quote = _scan(text, quote)
            if not quote and text.rstrip().endswith("."):
                run.append([])
    if size:
        yield run


def _scan(text: str, quote: str) -> tuple[str, str]:
    """A line less its comment, and the quotes of the long string that is open after it."""
    position = 0
    while True:
        if quote:
            closing = re.compile(rf"(?:[^\\]|\\.)*?{quote}").match(text, position)
            if not closing:
                return text, quote
            position = closing.end()
        token = _QUOTING.search(text, position)
        if not token or token[0].startswith("#"):
            return text[: token.start() if token else None], ""
        quote, position = (token[0] if token[0] in ('"""', "'''") else ""), token.end()
