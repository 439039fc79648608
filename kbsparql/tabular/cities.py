"""The city lists that `load --cities` takes."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from kbsparql.errors import InputError
from kbsparql.progress import SILENT, Progress
from kbsparql.tabular.columns import LATITUDE, LONGITUDE, MissingColumn, Positions, match
from kbsparql.tabular.delimited import find_layout, read_delimited
from kbsparql.tabular.rows import Rows
from kbsparql.tabular.tables import without_totals
from kbsparql.tabular.text import Text
from kbsparql.tabular.workbooks import is_workbook, read_workbook

_USUAL = {
    "title": (
        *("title", "pagetitle", "wikipediatitle", "page", "article", "wikipedia", "iri"),
        *("city", "cityname", "name", "town", "place", "placename"),
    ),
    "lat": LATITUDE,
    "lon": LONGITUDE,
    "population": ("population", "pop", "populationtotal", "totalpopulation", "inhabitants"),
}


def read_city_list(path: str | Path, progress: Progress = SILENT) -> pl.DataFrame:
    """`title`, `lat`, `lon`, `population` of each row. All but the title may be null."""
    parts = [_typed(rows) for rows in without_totals(_rows(path, progress), "title", progress)]
    if not any(part.height for part in parts):
        raise InputError(f"{path} lists no city. Add rows of title,lat,lon,population.")
    return pl.concat(parts)


def _rows(path: str | Path, progress: Progress) -> Iterator[Rows]:
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if is_workbook(data):
        return read_workbook(data, str(path), _find, progress)
    text = Text(io.BytesIO(data), str(path))
    return read_delimited(text, find_layout(text, _find), short_rows=True)


def _find(header: Sequence[str]) -> Positions:
    found = match(header, _USUAL)
    advice = "Start the list with the header title,lat,lon,population."
    if "title" not in found:
        raise MissingColumn("title column", header, advice)
    if ("lat" in found) != ("lon" in found):
        raise MissingColumn("pair of coordinate columns", header, advice)
    return found


def _typed(rows: Rows) -> pl.DataFrame:
    absent = {role: pl.lit(None, pl.String) for role in _USUAL if role not in rows.frame}
    title = pl.col("title").str.replace_all(r"\s+", " ")
    rows = rows.with_columns(**absent, title=title).with_ids("title")
    return rows.with_point().with_count("population").frame.select(*_USUAL)
