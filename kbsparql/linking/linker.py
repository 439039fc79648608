"""The linker: posts in, and out the entities that their words may mean, each with a weight."""

import numpy as np
import polars as pl

from kbsparql.arrays import rows_of
from kbsparql.constants import CONSTANTS, Constants
from kbsparql.kb.index import Index
from kbsparql.linking import context
from kbsparql.linking.dictionary import COMMON, Dictionary
from kbsparql.linking.matching import Scan
from kbsparql.linking.tags import names_in_tags, tag_words
from kbsparql.measures import EVIDENCE
from kbsparql.words import pieces

_MATCH = {
    "post": pl.Int64,
    "start": pl.Int64,
    "end": pl.Int64,
    "name": pl.Int32,
    "written": pl.UInt8,
    "neighbours": pl.UInt8,
    "region": pl.Int32,
}
_QUALIFIED_ODDS = 20.0
_LINKED_ODDS = 0.2  # the paper's measures link a match with these odds of meaning an entity
_TITLE_ODDS = 0.01  # or with these odds, where it is the capitalised title of the entity


class Linker:
    """Links posts to the entities of one knowledge base. Safe to share between threads."""

    def __init__(self, index: Index, constants: Constants = CONSTANTS) -> None:
        self.index = index
        self.constants = constants
        self.dictionary = Dictionary(index.folder)
        self._factors = context.trust_factors(constants)

    def matches(self, posts: pl.Series) -> pl.DataFrame:
        """A row for each name found, with the columns of `_MATCH`. Offsets count code points."""
        texts = posts.fill_null("").to_list()
        found = [self._matches(texts[piece], piece.start) for piece in pieces(map(len, texts))]
        columns = (
            {
                name: np.concatenate([part[number] for parts in found for part in parts])
                for number, name in enumerate(_MATCH)
            }
            if found
            else None
        )
        return pl.DataFrame(columns, schema=_MATCH)

    def mentions(self, matches: pl.DataFrame, measure: str) -> pl.DataFrame:
        """`match`, `entity`, `weight`, `likeliest`, `is_place`: what the matches mention.

        The paper's measures take each match's likeliest local entity, with weight 1. `evidence`
        takes every entity that it may mean, weighted by the log of its likelihood ratio.
        """
        dictionary, c = self.dictionary, self.constants
        name, written, neighbours, region = (
            matches[column].to_numpy() for column in ("name", "written", "neighbours", "region")
        )
        spelling = dictionary.spelling.take(name)
        odds = dictionary.odds.take(name) * self._factors[spelling, written, neighbours]
        # In lower case, a name that is mostly an ordinary word is nearly always that word.
        odds[written == context.LOWER_CASE] *= (
            np.minimum(dictionary.odds.take(name[written == context.LOWER_CASE]), 1)
            ** c.lower_case_exponent
        )
        odds = np.where(written == context.CODE_IN_TAG, np.maximum(odds, c.code_in_tag_odds), odds)
        odds[region >= 0] = _QUALIFIED_ODDS
        trust = odds / (1 + odds)
        least = np.expm1(c.least_weight)
        viable = np.flatnonzero(
            (trust * dictionary.peak.take(name) >= least) | (region >= 0)
            if measure == EVIDENCE
            else odds >= _TITLE_ODDS
        )

        match, sense = rows_of(dictionary.first_sense, name[viable])
        match = viable[match]
        said = region[match]
        fits = (said < 0) | (said == dictionary.region.take(sense))
        match, sense, said = match[fits], sense[fits], said[fits]
        commonness = dictionary.commonness.take(sense)
        if (qualified := said >= 0).any():
            totals = np.bincount(match[qualified], commonness[qualified])
            commonness[qualified] /= totals[match[qualified]]

        if measure == EVIDENCE:
            ratio = trust[match] * commonness * dictionary.lift.take(sense)
            kept = np.flatnonzero(ratio >= least)
            weight = np.log1p(ratio[kept])
        else:
            as_title = (
                dictionary.titled.take(sense)
                & (neighbours[match] != context.IN_PERSONAL_NAME)
                & (odds[match] * commonness >= _TITLE_ODDS)
                & ((written[match] != context.LOWER_CASE) | (odds[match] >= _LINKED_ODDS / 4))
                & ((spelling[match] != COMMON) | (written[match] != context.HEADLINE))
            )
            kept = np.flatnonzero(
                dictionary.local.take(sense)
                & (as_title | (odds[match] * commonness >= _LINKED_ODDS))
            )
            kept = kept[np.diff(match[kept], prepend=-1) > 0]
            weight = np.ones(len(kept))
        return pl.DataFrame(
            {
                "match": match[kept],
                "entity": dictionary.entity.take(sense[kept]),
                "weight": weight,
                "likeliest": np.diff(match[kept], prepend=-1) > 0,
                "is_place": dictionary.region.take(sense[kept]) >= 0,
            }
        )

    def spans(self, posts: list[str], measure: str = EVIDENCE) -> pl.DataFrame:
        """`post`, `start`, `end`, `words`, `entity`: where in the posts each entity is mentioned."""
        texts = pl.Series(posts, dtype=pl.String)
        matches = self.matches(texts)
        mentions = self.mentions(matches, measure)
        found = matches[mentions["match"]].select("post", "start", "end")
        return found.with_columns(
            words=words_of(found, texts),
            entity=self.index.entities["iri"].gather(mentions["entity"]),
        ).sort("post", "start", maintain_order=True)

    def _matches(self, posts: list[str], offset: int) -> list[tuple[np.ndarray, ...]]:
        scan = Scan(posts, self.dictionary)
        tagged = tag_words(scan)
        whole, region = context.join_qualifiers(scan, scan.longest_names())
        written, neighbours = context.read_context(scan, whole, tagged)
        tagged[whole.first] = tagged[whole.last] = False
        parts, coded = names_in_tags(scan, np.flatnonzero(tagged))
        in_tag = np.where(coded, context.CODE_IN_TAG, context.IN_TAG).astype(np.uint8)
        found = []
        for spans, *reading in (
            (whole, written, neighbours, region),
            (parts, in_tag, np.full_like(in_tag, context.ALONE), np.full_like(parts.name, -1)),
        ):
            post = scan.words.text_of(spans.first)
            start, last = (scan.words.offsets(at, post) for at in (spans.start, spans.end - 1))
            found.append((post + offset, start, last + 1, spans.name, *reading))
        return found


def words_of(matches: pl.DataFrame, posts: pl.Series) -> pl.Series:
    """Each match as its post spells it."""
    spelled = pl.lit(posts.gather(matches["post"])).str.slice(
        "start", pl.col("end") - pl.col("start")
    )
    return matches.select(spelled).to_series()
