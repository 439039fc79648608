"""Each ablation takes one source or rule from the knowledge and the constants."""

from dataclasses import replace

import polars as pl

KIND = pl.col("kind")


def without_places(unwanted):
    def ablate(knowledge, constants):
        gone = knowledge.places.filter(unwanted)["entity"].implode()
        titled = pl.col("entity").is_in(knowledge.entities["entity"].implode()) & KIND.is_in(
            ["title", "anchor"]
        )
        senses = knowledge.senses.filter(~pl.col("entity").is_in(gone) | titled)
        return replace(
            knowledge, places=knowledge.places.filter(~unwanted), senses=senses
        ), constants

    return ablate


def without_names(*kinds):
    def ablate(knowledge, constants):
        return replace(knowledge, senses=knowledge.senses.filter(~KIND.is_in(kinds))), constants

    return ablate


def without_personal_names(knowledge, constants):
    return (
        replace(
            knowledge,
            personal_names=knowledge.personal_names.clear(),
            senses=knowledge.senses.with_columns(personal=False),
            entities=knowledge.entities.with_columns(person=False),
        ),
        constants,
    )


def changed(**values):
    return lambda knowledge, constants: (knowledge, replace(constants, **values))


ABLATIONS = {
    "no entities from wikilinks": changed(link_lift=0.0),
    "no link overlap or links back": changed(overlap_affinity=0.0, link_back_affinity=0.0),
    "no anchor texts": without_names("anchor"),
    "no short names or initials": without_names("short", "acronym"),
    "no alternate names": without_names("alias"),
    "no small towns": without_places((KIND == "town") & pl.col("city").is_null()),
    "no counties": without_places(KIND == "county"),
    "no regions": changed(region_lift=0.0),
    "no postal names": without_places(KIND == "postal"),
    "no area codes": without_places(KIND == "area_code"),
    "no personal names": without_personal_names,
    "no cue words": changed(after_cue=1.0, before_cue=1.0),
    "no discount for the capital": changed(capital_rate=1.0, capital_fame=1.0),
}
