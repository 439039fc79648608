"""Finding a table's header, and its columns by their usual names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from kbsparql.errors import InputError

HEADER_ROWS = 30
"""How far down a header may be."""

Positions = dict[str, int]
"""For each role that a table fills, such as `lat`, the position of its column."""

Finder = Callable[[Sequence[str]], Positions]
"""Takes column names to positions, or raises `MissingColumn`."""

LATITUDE = ("lat", "latitude", "geolat", "breitengrad", "y")
LONGITUDE = ("lon", "lng", "long", "longitude", "geolong", "geolon", "längengrad", "x")


class MissingColumn(InputError):
    """A table or a record lacks a column that is needed."""

    def __init__(self, what: str, header: Sequence[str], advice: str) -> None:
        names = [shown(name) for name in header if name.strip()]
        listed = ", ".join(names[:12]) + (", ..." if names[12:] else "")
        super().__init__(f"found no {what} among {listed or 'no columns'}. {advice}")


def shown(value: object) -> str:
    """A value of the user's, quoted and short enough for a message."""
    text = str(value).strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def key(name: str) -> str:
    """A column's name without case, spaces, punctuation or a unit in brackets."""
    return re.sub(r"(?<=\w)\s*[(\[].*|[\W_]", "", name.strip().casefold())


def match(
    header: Sequence[str],
    usual: Mapping[str, Sequence[str]],
    named: Mapping[str, str | None] | None = None,
) -> Positions:
    """Give each role the column that the user named, or else the first of its `usual` keys."""
    keys = [key(name) for name in header]
    found: Positions = {}
    for role, name in (named or {}).items():
        if name in header:
            found[role] = header.index(name)
        elif name and key(name) in keys:
            found[role] = keys.index(key(name))
        elif name:
            raise MissingColumn(f"column {name!r}", header, "Name one of these.")
    for role, choices in usual.items():
        free = (keys.index(choice) for choice in choices if choice in keys)
        position = next((position for position in free if position not in found.values()), None)
        if role not in found and position is not None:
            found[role] = position
    return found


def find_header(rows: Iterable[Sequence[str]], find: Finder, name: str) -> tuple[int, Positions]:
    """Which of the candidate rows is the header: the one that fills the most roles."""
    rows = list(rows)
    fitting = []
    for index, row in enumerate(rows):
        with suppress(MissingColumn):
            fitting.append((index, find(row)))
    if fitting:
        return max(fitting, key=lambda fit: (len(fit[1]), _filled(rows[fit[0]])))
    if not any(map(_filled, rows)):
        raise InputError(f"{name} is empty. Check the export that wrote it.")
    try:
        return 0, find(max(rows, key=_names))
    except MissingColumn as error:
        error.args = (f"{name}: {error}",)
        raise


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _names(row: Sequence[str]) -> int:
    """How much a row looks like a header, for the message that lists the columns."""
    return sum(bool(re.fullmatch(r"\s*[^\W\d][\w.-]*( [\w.-]+){0,2}\s*", cell)) for cell in row)
