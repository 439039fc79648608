"""What a prediction says."""

from dataclasses import dataclass
from typing import Any, Literal

__all__ = ["Evidence", "Mention", "PlaceSum", "Prediction", "RankedCity", "Status"]

Status = Literal["ok", "no_evidence", "low_confidence"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """One entity's part in a city's score. The shares of a city add up to 1."""

    entity: str
    name: str
    words: tuple[str, ...]
    """The words matched, as the posts spell them."""
    mentions: int
    weight: float
    score: float
    share: float


@dataclass(frozen=True, slots=True)
class PlaceSum:
    """A sum of `queries/predict.rq`. A city's score is the total of `sum` times `reach`."""

    iri: str
    name: str
    sum: float
    reach: float
    """How much of the place's sum spreads to the city. The paper's measures spread nothing."""


@dataclass(frozen=True, slots=True)
class RankedCity:
    """A city that the posts point to. `evidence` and `sums` are filled by `explain`."""

    iri: str
    name: str
    lat: float
    lon: float
    score: float
    confidence: float | None
    """The chance that the account is within 100 miles. None for the paper's measures."""
    evidence: tuple[Evidence, ...] = ()
    sums: tuple[PlaceSum, ...] = ()


@dataclass(frozen=True, slots=True)
class Mention:
    """One entity of an account's profile."""

    entity: str
    weight: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """The answer for one account. `cities` is empty unless `status` is `ok`."""

    id: str
    status: Status
    cities: tuple[RankedCity, ...]
    local_entities: int
    """How many distinct local entities are mentioned, an ambiguous name counting as one."""
    profile: tuple[Mention, ...] = ()
    """Filled only when the profile is asked for."""

    def to_json(self) -> dict[str, Any]:
        """The object that `predict --format jsonl` prints and `POST /predict` returns."""
        return {
            "id": self.id,
            "status": self.status,
            "cities": [_city_json(city) for city in self.cities],
            "local_entities": self.local_entities,
        }


def _city_json(city: RankedCity) -> dict[str, Any]:
    fields = _fields(city)
    evidence, sums = fields.pop("evidence"), fields.pop("sums")
    if evidence:
        fields["evidence"] = [_fields(part) for part in evidence]
        fields["sums"] = [_fields(part) for part in sums]
    return fields


def _fields(record: RankedCity | Evidence | PlaceSum) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
