"""From mentions to profiles: one weight for each account and entity."""

import polars as pl

from kbsparql.constants import Constants
from kbsparql.measures import EVIDENCE


def profiles_of(mentions: pl.DataFrame, measure: str, constants: Constants) -> pl.DataFrame:
    """`account`, `entity`, `weight`, given those and the `post` of each mention.

    The paper counts mentions. For `evidence` an entity counts once a post, repeats count less and
    less, and only an account's weightiest entities are kept.
    """
    if measure != EVIDENCE:
        return (
            mentions.group_by("account", "entity").agg(pl.sum("weight")).sort("account", "entity")
        )
    repeats = (pl.col("total") / pl.col("best")) ** constants.repeat_exponent
    return (
        mentions.lazy()
        .group_by("post", "entity")
        .agg(pl.first("account"), pl.max("weight"))
        # Whole numbers add up alike in any order, so an answer never depends on its batch.
        .with_columns((pl.col("weight") * 1000).round().cast(pl.Int64))
        .group_by("account", "entity")
        .agg(best=pl.max("weight"), total=pl.sum("weight"))
        .select("account", "entity", weight=(pl.col("best") * repeats).round() / 1000)
        .sort("account", "weight", "entity", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("account") < constants.most_entities)
        .collect()
    )
