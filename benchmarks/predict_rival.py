"""The rival: TF-IDF and logistic regression over k-means regions, in scikit-learn.

`train FOLDER MODEL` is never timed. `predict MODEL LAYOUT FILE` reads with the same fast libraries
as kbsparql, checks nothing, and prints its seconds without start-up on standard error.
"""

import gzip
import json
import pickle
import sys
import time
from collections import defaultdict
from pathlib import Path

import msgspec
import polars as pl

REGIONS = 32

POSTS_OF = {
    "twitter-v1": lambda r: [(r["user"]["id_str"], r["full_text"])],
    "twitter-v2": lambda r: [(tweet["author_id"], tweet["text"]) for tweet in r["data"]],
    "mastodon": lambda r: [(r["account"]["acct"], r["content"])],
    "bluesky": lambda r: [(r["did"], r["commit"]["record"]["text"])],
    "reddit": lambda r: [(r["author"], r["body"])],
}
TABLES = {
    "posts": pl.read_ndjson,
    "folder": lambda path: pl.read_ndjson(path / "*"),
    "array": pl.read_json,
    "csv": lambda path: pl.read_csv(path, infer_schema=False),
    "parquet": pl.read_parquet,
    "excel": lambda path: pl.concat(pl.read_excel(path, sheet_id=0).values()),
    "paper": lambda path: pl.read_csv(
        path,
        separator="\t",
        has_header=False,
        quote_char=None,
        schema=dict.fromkeys(["user", "id", "text", "time"], pl.String),
    ),
}


def train(folder, model):
    from predict_inputs import real_accounts
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    accounts = real_accounts(folder)
    regions = KMeans(REGIONS, random_state=0).fit(accounts.select("lat", "lon").to_numpy())
    pipeline = make_pipeline(TfidfVectorizer(min_df=10), LogisticRegression(max_iter=30))
    pipeline.fit(accounts["posts"].list.join("\n").to_list(), regions.labels_)
    Path(model).write_bytes(pickle.dumps((pipeline, regions.cluster_centers_.tolist())))


def documents(layout, path):
    """Each account's posts as one text."""
    if layout in TABLES:
        return dict(TABLES[layout](path).group_by("user").agg(pl.col("text").str.join("\n")).rows())
    if layout == "text":
        return {"one": path.read_text(encoding="utf-8")}
    if layout == "twitter-archive":
        tweets = msgspec.json.decode(path.read_bytes().partition(b"=")[2])
        return {"one": "\n".join(item["tweet"]["full_text"] for item in tweets)}
    accounts = defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        for record in map(msgspec.json.decode, file):
            if layout == "accounts":
                accounts[record["id"]] += record["posts"]
            else:
                for account, text in POSTS_OF[layout](record):
                    accounts[account].append(text)
    return {account: "\n".join(posts) for account, posts in accounts.items()}


def predict(model, layout, name):
    pipeline, centres = pickle.loads(Path(model).read_bytes())
    start = time.perf_counter()
    texts = documents(layout, Path(name))
    for account, region in zip(texts, pipeline.predict(texts.values()), strict=True):
        print(json.dumps({"id": account, "point": centres[region]}))
    print(time.perf_counter() - start, file=sys.stderr)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
