"""The linker's precision and recall on Tweeki's tweets, over the entities of the knowledge base."""

import polars as pl

from kbsparql.sources.titles import titles_of


def linking_figures(predictor, gold_file):
    """A link, as the paper's measures make it, is right if the tweet's labels hold its entity."""
    tweets = pl.read_ndjson(gold_file).with_row_index("post").cast({"post": pl.Int64})
    known = titles_of(predictor.index.entities["iri"]).str.to_lowercase()
    title = pl.col("link").str.replace(r"\|.*", "").str.to_lowercase()
    gold = tweets.explode("link").select("post", title=title).unique()
    gold = gold.filter(pl.col("title").is_in(known.implode()))

    spans = predictor.linker.spans(tweets["sentence"].to_list(), "baseline")
    found = spans.select("post", title=titles_of(spans["entity"]).str.to_lowercase()).unique()
    right = len(found.join(gold, on=["post", "title"]))
    return (
        f"Linking: precision {right / len(found):.1%} of {len(found)} links, "
        f"recall {right / len(gold):.1%} of {len(gold)} labelled entities."
    )
