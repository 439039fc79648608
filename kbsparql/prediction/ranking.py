"""From the places' sums to ranked cities."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kbsparql.arrays import rows_of
from kbsparql.constants import Constants
from kbsparql.kb.index import Index
from kbsparql.words import Positions

Numbers = NDArray[np.float64]

_CANDIDATES = 8  # areas whose surroundings are added up, for each answer
_CELLS = 150_000  # accounts × areas at a time, to stay in the processor's cache
_MANY_POSTS = 20
_STRICTNESS_EXPONENT = 0.4
_OWN_MASS = 0.05
_PRIOR_IN_AREA = 0.5
_RANKED = {
    "account": pl.Int64,
    "rank": pl.Int64,
    "area": pl.Int64,
    "score": pl.Float64,
    "confidence": pl.Float64,
}


def rank_by_sum(sums: pl.DataFrame, top: int) -> pl.DataFrame:
    """The paper's ranking: `account`, `city`, `score`, `confidence`. Cities are numbered to break ties."""
    ranked = sums.sort("account", "sum", "place", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over("account") < top).select(
        "account", city="place", score="sum", confidence=pl.lit(None, pl.Float64)
    )


def rank_by_mass(
    index: Index, sums: pl.DataFrame, posts: NDArray[np.uint32], top: int, constants: Constants
) -> pl.DataFrame:
    """The same for `evidence`: each answer has the most posterior mass within 100 miles.

    Later answers are alternatives, more than 100 miles from those before them.
    """
    account, place, value = (sums[column].to_numpy() for column in ("account", "place", "sum"))
    accounts, row = np.unique(account, return_inverse=True)
    step = max(1, _CELLS // len(index.areas.prior))
    cuts = np.searchsorted(row, np.arange(0, len(accounts) + step, step))
    # The more posts, the more stray matches, so the more it takes for a score to be telling.
    strictness = np.minimum(posts[accounts] / _MANY_POSTS, 1) ** _STRICTNESS_EXPONENT
    answers = []
    for number, part in enumerate(map(slice, cuts, cuts[1:])):
        done = number * step
        for rows, *rest in _answers(
            index,
            row[part] - done,
            place[part],
            value[part],
            strictness[done : done + step],
            top,
            constants,
        ):
            answers.append((accounts[rows + done], *rest))
    columns = [np.concatenate(column) for column in zip(*answers, strict=True)]
    ranked = pl.DataFrame(dict(zip(_RANKED, columns, strict=False)) or None, schema=_RANKED).sort(
        "account", "rank"
    )
    return _with_cities(index, ranked, sums).with_columns(
        pl.col("confidence").cum_min().over("account").round(4), pl.col("score").round(10)
    )


def _answers(
    index: Index,
    row: Positions,
    place: Positions,
    value: Numbers,
    strictness: Numbers,
    top: int,
    c: Constants,
) -> list[tuple[np.ndarray, ...]]:
    areas = index.areas
    count, rows = len(areas.prior), np.arange(row[-1] + 1)
    origin = areas.origin.take(place)
    source, link = rows_of(areas.reach_first, origin)
    cell = (row * count).take(source) + areas.reach_area.take(link)
    score = np.bincount(
        cell, value.take(source) * areas.reach.take(link), len(rows) * count
    ).reshape(-1, count)

    best = score.max(axis=1, keepdims=True)
    logit = (score - best) * c.sharpness + np.log(areas.prior)
    posterior = np.exp(logit)
    posterior /= posterior.sum(axis=1, keepdims=True)

    in_city = origin < count
    named = np.bincount(row[in_city] * count + origin[in_city], value[in_city], score.size).reshape(
        -1, count
    )
    promise = np.where(score >= c.least_score * strictness[:, None], logit + named, -np.inf)
    largest = _mass(index, posterior, np.zeros((len(rows), 1), np.intp))[:, 0]

    answers = []
    alive = np.ones(len(rows), bool)
    for rank in range(top):
        # The first answer must hold a fair part of the evidence, not only a large prior.
        eligible = (
            promise if rank else np.where(score >= c.least_score_share * best, promise, -np.inf)
        )
        candidates = np.argpartition(eligible, -min(_CANDIDATES, count), axis=1)[:, -_CANDIDATES:]
        candidates.sort(axis=1)
        at = rows[:, None], candidates
        mass = _mass(index, posterior, candidates)
        # Neighbours hold much the same mass. Of those, the answer is the one that the posts name.
        merit = (
            mass * (1 + c.closeness * (named[at] / np.maximum(best, 1)) ** 2)
            + _OWN_MASS * posterior[at]
        )
        pick = np.where(np.isfinite(eligible[at]), merit, -1).argmax(axis=1)
        area, held = candidates[rows, pick], mass[rows, pick]
        alive &= np.isfinite(promise[rows, area])
        if rank == 0:
            # Faint evidence that leaves the largest city far likelier on its prior alone is no answer.
            alive &= (held >= c.prior_handicap * largest) | (
                score[rows, area] - score[:, 0] >= c.telling_score * strictness
            )
        if not alive.any():
            break
        # Posts may be about a trip or a home town. The prior then holds, the more so the less is said.
        astray = c.least_astray + c.astray * np.exp(-best[:, 0] / c.astray_score)
        confidence = (1 - astray) * held + astray * areas.prior_near[area]
        answers.append(
            (
                rows[alive],
                np.full(alive.sum(), rank),
                area[alive],
                score[rows, area][alive],
                confidence[alive],
            )
        )
        owner, link = rows_of(areas.near_first, area)
        promise[owner, areas.near_area.take(link)] = -np.inf
    return answers


def _mass(index: Index, posterior: Numbers, candidates: Positions) -> Numbers:
    """The posterior mass within 100 miles of each account's candidate areas."""
    owner, link = rows_of(index.areas.near_first, candidates.ravel())
    cell = owner // candidates.shape[1] * posterior.shape[1] + index.areas.near_area.take(link)
    return np.bincount(owner, posterior.take(cell)).astype(np.float64).reshape(candidates.shape)


def _with_cities(index: Index, ranked: pl.DataFrame, sums: pl.DataFrame) -> pl.DataFrame:
    """Name each area after its centre, or after the city in it that the posts point to more."""
    own = sums.filter(pl.col("place") < len(index.cities))
    own = own.with_columns(area=index.areas.origin[own["place"].to_numpy()]).join(
        ranked, on=["account", "area"], how="semi"
    )
    centres = ranked.select(
        "account", "area", place=index.areas.centre[ranked["area"].to_numpy()], sum=0.0
    )
    cities = pl.concat([own, centres], how="diagonal_relaxed")
    cities = cities.with_columns(
        merit=pl.col("sum") + _PRIOR_IN_AREA * index.cities["prior"].gather(cities["place"]).log()
    )
    chosen = cities.sort("merit", "place", descending=[True, False]).unique(
        ["account", "area"], keep="first"
    )
    return ranked.join(
        chosen.select("account", "area", city="place"),
        on=["account", "area"],
        maintain_order="left",
    ).select("account", "city", "score", "confidence")


def reaches(index: Index, cities: pl.Series, places: pl.Series) -> Numbers:
    """How much of each place's sum spreads to the city beside it."""
    areas = index.areas
    pairs, pair = np.unique(
        areas.origin[places.to_numpy()] * len(areas.prior) + areas.origin[cities.to_numpy()],
        return_inverse=True,
    )
    origin, area = np.divmod(pairs, len(areas.prior))
    owner, link = rows_of(areas.reach_first, origin)
    hit = areas.reach_area[link] == area[owner]
    return np.bincount(owner[hit], areas.reach[link[hit]], len(pairs)).astype(np.float64)[pair]
