"""Postal place names and telephone area codes, as the `zipcodes` package ships them."""

from functools import cache

import polars as pl
import zipcodes

_LEAST_POSTCODES = 8  # an area code with fewer is a slip in the data


def postal_places(towns: pl.DataFrame, regions: pl.DataFrame) -> pl.DataFrame:
    """The hamlets and districts that the post knows and GeoNames' towns lack."""
    return (
        _postcodes_in(regions)
        .explode("name")
        .drop_nulls("name")
        .join(towns, on=["name", "region"], how="anti")
        .group_by("name", "region", "region_name")
        .agg(pl.median("lat", "lon"))
        .with_columns(label=pl.format("{}, {}", "name", "region_name"))
    )


def area_codes(regions: pl.DataFrame) -> pl.DataFrame:
    """Each telephone area code, in its town with the most postcodes."""
    return (
        _postcodes_in(regions)
        .explode("area_codes")
        .with_columns(postcodes=pl.len().over("area_codes", pl.col("name").list.first(), "region"))
        .drop_nulls("area_codes")
        .group_by(name="area_codes")
        .agg(pl.col("lat", "lon", "region").sort_by("postcodes", "lat", "lon").last(), pl.len())
        .filter(pl.col("len") >= _LEAST_POSTCODES)
        .with_columns(label=pl.format("Area code {}", "name"))
    )


def _postcodes_in(regions: pl.DataFrame) -> pl.DataFrame:
    return _postcodes().join(regions.drop("population"), on=["country", "region_code"])


@cache
def _postcodes() -> pl.DataFrame:
    rows = [row for row in zipcodes.list_all() if row["zip_code_type"] in ("STANDARD", "PO BOX")]
    return pl.DataFrame(
        {
            "name": [[row["city"], *row["acceptable_cities"]] for row in rows],
            "area_codes": [row["area_codes"] for row in rows],
            "lat": [float(row["lat"]) for row in rows],
            "lon": [float(row["long"]) for row in rows],
            "country": [row["country"] for row in rows],
            "region_code": [row["state"] for row in rows],
        }
    ).filter(pl.col("lat") != 0)
