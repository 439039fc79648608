import polars as pl

from kbsparql.evaluation.locations import check_locations

CITIES = pl.DataFrame({"lat": [42.4, None], "lon": [-71.1, None]})


def test_many_points_far_from_every_city_are_counted():
    known = pl.DataFrame({"lat": [42.0, 35.7, -33.9], "lon": [-71.0, 139.7, 151.2]})
    assert check_locations(known.head(1), CITIES) == []
    assert check_locations(known, CITIES)[0].endswith(": 2 of 3.")
    assert check_locations(known.tail(2), CITIES)[0].endswith(": 2 of 2.")
