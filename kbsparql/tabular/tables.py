"""A table in any of its containers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from kbsparql.progress import Progress
from kbsparql.tabular.columns import Finder, find_header
from kbsparql.tabular.rows import Rows

ROWS_PER_FRAME = 100_000


def read_frame(frame: pl.DataFrame | pl.LazyFrame, name: str, find: Finder) -> Iterator[Rows]:
    """The wanted columns of a frame, as text or lists of text."""
    schema = frame.collect_schema()
    _, columns = find_header([schema.names()], find, name)
    wanted = frame.lazy().select(
        _as_text(pl.nth(position), schema.dtypes()[position]).alias(role)
        for role, position in columns.items()
    )
    line = 1
    for part in wanted.collect_batches(chunk_size=ROWS_PER_FRAME):
        yield Rows(part.with_columns(line=pl.int_range(line, line + part.height)), name, "row")
        line += part.height


def _as_text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.List | pl.Array):
        return column.cast(pl.List(pl.String))
    return (column.fill_nan(None) if dtype.is_float() else column).cast(pl.String)


def without_totals(parts: Iterable[Rows], label: str, progress: Progress) -> Iterator[Rows]:
    """Leave out a last row that says "Total" in the column `label`, and holds no other words."""
    last = None
    for rows in parts:
        if rows.frame.height:
            if last:
                yield last
            last = rows
    if last:
        row = last.frame.row(-1, named=True)
        words = [cell for cell in row.values() if any(map(str.isalpha, str(cell or "")))]
        if words == [row.get(label)] and words[0].strip(": ").lower() in ("total", "totals", "sum"):
            progress.say(f"Skipped {last.name}, {last.unit} {row['line']}: a row of totals.")
            last = replace(last, frame=last.frame.head(-1))
        yield last
