"""What a language's everyday words and personal names are, as Python packages ship them."""

import re
from functools import cache

import polars as pl
import wordfreq

from kbsparql.words import phrase_hashes


def language_of(namespace: str) -> str:
    """The language of a DBpedia edition, where word frequencies are known for it, else English."""
    edition = re.match(r"https?://([a-z]+)\.dbpedia\.org/", namespace)
    return edition[1] if edition and edition[1] in wordfreq.available_languages() else "en"


@cache
def word_frequencies(language: str) -> pl.DataFrame:
    """`key`, `frequency`: each word's hash, and its share of all words in everyday text."""
    known = wordfreq.get_frequency_dict(language)
    words = pl.DataFrame({"word": list(known), "frequency": list(known.values())})
    words = words.filter(pl.col("word").str.contains(r"^\p{L}+$"))
    words = words.with_columns(key=phrase_hashes(words["word"].to_list()))
    return words.group_by("key").agg(pl.max("frequency")).sort("key")


@cache
def personal_names() -> pl.DataFrame:
    """`text`, `role`: the most common given names and surnames of English speakers."""
    from faker.providers.person.en_US import Provider

    roles = {"given": Provider.first_names, "family": Provider.last_names}
    rows = [(name, role) for role, names in roles.items() for name in sorted(set(names))]
    return pl.DataFrame(rows, schema=["text", "role"], orient="row")
