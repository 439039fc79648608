"""The global constants of the `evidence` measure. docs/method.md says how they were chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    # How likely a city is before any post is read.
    prior_exponent: float = 1.1

    # How often an entity's name is expected in everyday text, as a share of all words.
    rate_per_inhabitant: float = 1e-11
    county_rate: float = 0.3
    region_rate: float = 0.3
    postal_inhabitants: float = 500.0
    code_inhabitants: float = 20_000.0
    inhabitants_per_anchor: float = 2000.0
    alias_rate: float = 0.1
    short_name_rate: float = 0.3
    acronym_rate: float = 0.3

    # How often the same words mean something else.
    phrase_cohesion: float = 300.0
    rarest_frequency: float = 1e-8
    noise_exponent: float = 1.0
    personal_name_noise: float = 2.0

    # How far more often an entity is named near its home than elsewhere.
    town_lift: float = 0.3
    fame_exponent: float = 0.0
    region_lift: float = 0.5
    link_lift: float = 0.1
    person_lift: float = 0.1
    focus_exponent: float = 2.0
    in_link_damping: float = 0.3
    mass_exponent: float = 1.0
    link_back_affinity: float = 3.0
    overlap_affinity: float = 10.0
    title_affinity: float = 10.0

    # What a mention's spelling and neighbours do to the odds that it names the entity.
    capitalised: float = 10.0
    headline: float = 3.0
    lower_case: float = 0.5
    tag: float = 3.0
    acronym: float = 20.0
    code_in_tag_odds: float = 1.0
    acronym_in_other_case: float = 0.5
    after_cue: float = 5.0
    before_cue: float = 5.0
    in_longer_name: float = 0.3
    in_personal_name: float = 0.02

    # From mentions to weights.
    repeat_exponent: float = 0.5
    weight_exponent: float = 1.0
    length_noise: float = 0.0
    least_weight: float = 0.1
    most_entities: int = 60

    # How a place's sum spreads to the cities around it.
    near_miles: float = 30.0
    far_miles: float = 110.0
    far_share: float = 0.4
    region_share: float = 0.1

    # From scores to an answer and its confidence.
    sharpness: float = 1.0
    saturation: float = 0.0
    most_confidence: float = 0.97
    prior_handicap: float = 0.5
    closeness: float = 0.3
    least_score: float = 0.3


CONSTANTS = Constants()
