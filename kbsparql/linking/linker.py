"""The linker: posts in, and out the entities that their words may mean, each with a weight."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kbsparql.constants import CONSTANTS, Constants
from kbsparql.kb.index import Index
from kbsparql.linking import context
from kbsparql.linking.dictionary import Dictionary
from kbsparql.linking.matching import Scan
from kbsparql.linking.mentions import Meanings
from kbsparql.linking.tags import names_in_tags, tag_words
from kbsparql.measures import EVIDENCE
from kbsparql.words import pieces

_MATCH = ("post", "start", "end", "name", "written", "neighbours", "region")


class Linker:
    """Links posts to the entities of one knowledge base. Safe to share between threads."""

    def __init__(self, index: Index, constants: Constants = CONSTANTS) -> None:
        self.index = index
        self.constants = constants
        self.dictionary = Dictionary(index.folder)

    def matches(self, posts: pl.Series) -> pl.DataFrame:
        """A row for each name found, with the columns of `_MATCH`. Offsets count code points."""
        texts = posts.fill_null("").to_list()
        found = [
            columns
            for piece in pieces(map(len, texts))
            for columns in self._matches(texts[piece], piece.start)
        ]
        columns = map(np.concatenate, zip(*found, strict=True))
        return pl.DataFrame(dict(zip(_MATCH, columns, strict=True)))

    def mentions(self, matches: pl.DataFrame, measure: str) -> pl.DataFrame:
        """The entities that the matches count as, for one measure: see `Meanings`."""
        meanings = Meanings(self.dictionary, matches, self.constants)
        return meanings.weighed() if measure == EVIDENCE else meanings.likeliest()

    def spans(self, posts: list[str], measure: str = EVIDENCE) -> pl.DataFrame:
        """`post`, `start`, `end`, `words`, `entity`: where each entity is mentioned."""
        texts = pl.Series(posts, dtype=pl.String)
        matches = self.matches(texts)
        mentions = self.mentions(matches, measure)
        found = matches[mentions["match"]].select("post", "start", "end")
        return found.with_columns(
            words=words_of(found, texts),
            entity=self.index.entities["iri"].gather(mentions["entity"]),
        ).sort("post", "start", maintain_order=True)

    def _matches(self, posts: list[str], offset: int) -> Iterator[tuple[NDArray[Any], ...]]:
        """The names that are whole words, then those inside tags."""
        scan = Scan(posts, self.dictionary)
        tagged = tag_words(scan)
        whole, region = context.join_qualifiers(scan, scan.longest_names())
        written, neighbours = context.read_context(scan, whole, tagged)
        tagged[whole.first] = tagged[whole.last] = False
        parts, coded = names_in_tags(scan, np.flatnonzero(tagged))
        in_tag = np.where(coded, context.CODE_IN_TAG, context.IN_TAG).astype(np.uint8)
        for spans, reading in (
            (whole, (written, neighbours, region)),
            (parts, (in_tag, np.full_like(in_tag, context.ALONE), np.full_like(parts.name, -1))),
        ):
            post = scan.words.text_of(spans.first)
            start, last = (scan.words.offsets(at, post) for at in (spans.start, spans.end - 1))
            yield post + offset, start, last + 1, spans.name, *reading


def words_of(matches: pl.DataFrame, posts: pl.Series) -> pl.Series:
    """Each match as its post spells it."""
    texts = pl.lit(posts.gather(matches["post"]))
    return matches.select(texts.str.slice("start", pl.col("end") - pl.col("start"))).to_series()
