"""From mentions to profiles: one weight for each account and entity."""

import polars as pl

from kbsparql.constants import Constants
from kbsparql.measures import EVIDENCE


def profiles_of(mentions: pl.DataFrame, measure: str, constants: Constants) -> pl.DataFrame:
    """`account`, `entity`, `weight`, from mentions with their `post` and their account's `posts`.

    The paper counts mentions. For `evidence` an entity counts once a post, repeats count less and
    less, and only an account's weightiest entities are kept.
    """
    if measure != EVIDENCE:
        return (
            mentions.group_by("account", "entity")
            .agg(pl.sum("weight"), pl.max("likeliest"))
            .sort("account", "entity")
        )
    # A much-repeated place is likely home; a much-repeated topic is likely national news.
    exponent = pl.when("is_place").then(constants.place_repeats).otherwise(constants.topic_repeats)
    times = pl.col("total") / pl.col("best")
    # In a thousand posts, far-off places come up once or twice by chance.
    repeats = times**exponent * times / (times + pl.col("posts") * constants.stray_rate)
    return (
        mentions.lazy()
        .group_by("post", "entity")
        .agg(pl.first("account", "posts", "is_place"), pl.max("weight", "likeliest"))
        # Whole numbers add up alike in any order, so an answer never depends on its batch.
        .with_columns((pl.col("weight") * 1000).round().cast(pl.Int64))
        .group_by("account", "entity")
        .agg(
            pl.first("posts", "is_place"),
            pl.max("likeliest"),
            best=pl.max("weight"),
            total=pl.sum("weight"),
        )
        .select("account", "entity", "likeliest", weight=(pl.col("best") * repeats).round() / 1000)
        .filter(pl.col("weight") >= constants.least_weight_share * pl.max("weight").over("account"))
        .sort("account", "weight", "entity", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("account") < constants.most_entities)
        .collect()
    )
