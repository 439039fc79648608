"""Rows of a table that know where they came from, so that a bad cell can be named."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from kbsparql.errors import InputError
from kbsparql.tabular.columns import shown

_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "none", "null", "\\n", "?", "unknown"]
_ROUNDED_ID = r"^\d[.,]\d+[eE]\+?\d\d$"


@dataclass(frozen=True)
class Rows:
    """A frame with a column for each role, and `line`, the row's number in its file."""

    frame: pl.DataFrame
    name: str
    unit: str = "line"
    if_empty: str = "Fill it in or remove this."
    """The advice for an empty id."""

    def refuse(self, bad: pl.Expr, problem: str, column: str = "line") -> None:
        """Stop at the first bad row. `{}` in `problem` stands for its value in `column`."""
        for row in self.frame.filter(bad).head(1).iter_rows(named=True):
            message = problem.replace("{}", shown(row[column]))
            raise InputError(f"{self.name}, {self.unit} {row['line']}: {message}")

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, frame=self.frame.with_columns(**columns))

    def with_ids(self, column: str) -> Self:
        """Tidy a column of ids. An empty one, or one rounded by a spreadsheet, is refused."""
        ids = pl.col(column)
        odd = (
            ids.is_null() | ids.str.contains(r"^([ {]|$|\d+[.,]\d)|[^ -~]") | ids.str.ends_with(" ")
        )
        if not self.frame.select(odd.any()).item():
            return self
        tidy = ids.str.normalize("NFC").str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")
        rows = self.with_columns(**{column: tidy})
        rows.refuse(ids.fill_null("") == "", f"the {column} is empty. {self.if_empty}")
        rows.refuse(
            is_rounded(ids),
            f"the {column} {{}} was stored as a number and lost digits. Export ids as text.",
            column,
        )
        rows.refuse(
            ids.str.contains(r"""^\{['"].*\}$"""),
            f"the {column} is a whole record, {{}}. Give its id a column of its own.",
            column,
        )
        return rows

    def with_point(self) -> Self:
        """Turn `lat` and `lon` into numbers. A row may lack both, but not one."""
        rows = self._degrees("lat", "latitude", "NS", 90)._degrees("lon", "longitude", "EW", 180)
        rows.refuse(
            pl.col("lat").is_null() != pl.col("lon").is_null(),
            "there is only one of latitude and longitude. Give both or neither.",
        )
        return rows

    def with_count(self, column: str) -> Self:
        """Turn a column into whole numbers, with or without marks between the thousands."""
        text = _tidy(column)
        grouped = text.str.contains(r"^[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+|([ '’_]\d{3})+)$")
        number = (
            pl.when(grouped)
            .then(text.str.replace_all(r"\D", ""))
            .otherwise(text.str.replace(r",(\d{3})", "$1").str.replace(",", ".", literal=True))
            .cast(pl.Float64, strict=False)
        )
        good = number.is_between(0, 1e10) & (number == number.floor())
        problem = f"the {column} {{}} is not a whole number. Mend it or leave it empty."
        self.refuse(text.is_not_null() & ~good.fill_null(False), problem, column)
        return self.with_columns(**{column: number.cast(pl.Int64)})

    def _degrees(self, column: str, noun: str, poles: str, limit: int) -> Self:
        text = _tidy(column).str.replace(",", ".", literal=True)
        digits = text.str.replace(rf"^([\d.]+)\s*°?\s*[{poles}]$", "$1").str.strip_suffix("°")
        sign = pl.when(text.str.ends_with(poles[1])).then(-1).otherwise(1)
        number = digits.cast(pl.Float64, strict=False) * sign
        self.refuse(
            text.is_not_null() & ~number.is_between(-limit, limit).fill_null(False),
            f"the {noun} {{}} is not a number from -{limit} to {limit}."
            " Give decimal degrees, and check that latitude and longitude are not swapped.",
            column,
        )
        return self.with_columns(**{column: number})


def is_rounded(ids: pl.Expr) -> pl.Expr:
    """True for a long id as a spreadsheet leaves it, such as 1.23457E+18."""
    return ids.str.contains(_ROUNDED_ID)


def _tidy(column: str) -> pl.Expr:
    text = pl.col(column).str.normalize("NFKC").str.replace(r"[−–]", "-").str.strip_chars()
    return pl.when(~text.str.to_lowercase().is_in(_NO_VALUE)).then(text)
