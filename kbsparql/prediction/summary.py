"""Accounts per city: what a study can publish without naming anyone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from kbsparql.prediction.results import Prediction, RankedCity, Status

__all__ = ["CityCount", "summarize"]


@dataclass(frozen=True, slots=True)
class CityCount:
    """How many accounts have a city as their first answer, or, unless `status` is `ok`, none."""

    status: Status
    name: str | None
    iri: str | None
    lat: float | None
    lon: float | None
    accounts: int
    share: float


def summarize(predictions: Iterable[Prediction]) -> list[CityCount]:
    """Count accounts by city, the largest count first, and then those with no answer."""
    cities: dict[str, RankedCity] = {}
    counts: Counter[str] = Counter()
    for prediction in predictions:
        for city in prediction.cities[:1]:
            cities.setdefault(city.iri, city)
        counts[prediction.cities[0].iri if prediction.cities else prediction.status] += 1
    total = counts.total()
    ranked = sorted(cities.values(), key=lambda city: (-counts[city.iri], city.name, city.iri))
    return [
        CityCount("ok", c.name, c.iri, c.lat, c.lon, counts[c.iri], counts[c.iri] / total)
        for c in ranked
    ] + [
        CityCount(status, None, None, None, None, counts[status], counts[status] / total)
        for status in get_args(Status)
        if counts[status]
    ]
