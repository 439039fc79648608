"""Where DBpedia's releases keep the English files that a load needs, and their checksums."""

import json
import re
from dataclasses import dataclass

from kbsparql.errors import InputError

DEFAULT_RELEASE = "2022.12.01"

_DATABUS = "https://databus.dbpedia.org"
_ARCHIVE = "https://downloads.dbpedia.org"
_ARCHIVED = ("2015-10", "2016-04", "2016-10")
_DATABUS_YEARS = range(2019, 2100)
_KNOWN_ANCHORS = "2021.06.01"

_ENGLISH = ("lang=en",)
_SPECIFIC = ("inference=specific_lang=en", "lang=en_specific", "lang=en")
_TRANSITIVE = ("inference=transitive_lang=en", "lang=en_transitive")

# What each data set gives, its name in the archive, and its artifact and variants on the Databus.
_DATA_SETS = (
    ("links", "page_links", "generic/wikilinks", _ENGLISH),
    ("redirects", "redirects", "generic/redirects", _ENGLISH),
    ("link texts", "anchor_text", "generic/anchor-text", _ENGLISH),
    ("disambiguations", "disambiguations", "generic/disambiguations", _ENGLISH),
    ("coordinates", "geo_coordinates", "generic/geo-coordinates", _ENGLISH),
    ("populations", "mappingbased_literals", "mappings/mappingbased-literals", _ENGLISH),
    ("types", "instance_types", "mappings/instance-types", _SPECIFIC),
    ("inferred types", "instance_types_transitive", "mappings/instance-types", _TRANSITIVE),
)


@dataclass(frozen=True)
class DataSet:
    """One file of a release. Its name differs between hosts, so it may be at any of `urls`."""

    content: str
    urls: tuple[str, ...]

    @property
    def required(self) -> bool:
        """Whether the measures would be wrong without it."""
        return self.content in ("links", "redirects")


@dataclass(frozen=True)
class Release:
    """A release as one host serves it."""

    name: str
    base_url: str
    data_sets: tuple[DataSet, ...]

    def checksums_url(self, url: str) -> str:
        """Where the checksums of a file and its neighbours are published."""
        folder = url.rpartition("/")[0]
        return f"{folder}/_checksums.md5" if self.name in _ARCHIVED else folder

    def checksum(self, url: str, published: str) -> tuple[str, str] | None:
        """A file's hash algorithm and digest, if the page at `checksums_url` has them."""
        name = url.rpartition("/")[2]
        if self.name in _ARCHIVED:
            line = re.search(rf"^(\w{{32}})\s+(?:\S*[*/])?{re.escape(name)}\s*$", published, re.M)
            return ("md5", line[1].lower()) if line else None
        try:
            parts = json.loads(published)["@graph"]
            (digest,) = {p["sha256sum"] for p in parts if p.get("file", "").endswith(f"/{name}")}
            return "sha256", digest.lower()
        except (ValueError, LookupError, TypeError, AttributeError):
            return None


def find_release(name: str | None, base_url: str | None) -> Release:
    """The release that a user means, on DBpedia's own host or under a mirror's `base_url`."""
    date = re.fullmatch(r"(\d{4})[-.](\d\d)(?:[-.](\d\d))?", (name or DEFAULT_RELEASE).strip())
    if date and (month := f"{date[1]}-{date[2]}") in _ARCHIVED:
        base = (base_url or _ARCHIVE).rstrip("/")
        archived = (
            DataSet(content, (f"{base}/{month}/core-i18n/en/{stem}_en.ttl.bz2",))
            for content, stem, *_ in _DATA_SETS
        )
        return Release(month, base, tuple(archived))
    if date and int(date[1]) in _DATABUS_YEARS:
        base, version = (base_url or _DATABUS).rstrip("/"), f"{date[1]}.{date[2]}.{date[3] or '01'}"
        listed = (
            DataSet(content, _databus_urls(base, artifact, version, variants))
            for content, _, artifact, variants in _DATA_SETS
        )
        return Release(version, base, tuple(listed))
    raise InputError(
        f"There is no DBpedia release {name!r} to download. "
        f"Give a Databus version such as {DEFAULT_RELEASE}, or one of {', '.join(_ARCHIVED)}."
    )


def _databus_urls(
    base: str, artifact: str, version: str, variants: tuple[str, ...]
) -> tuple[str, ...]:
    stem = artifact.partition("/")[2]
    # Link texts age slowly, so a version that lacks them borrows them from one that has them.
    versions = dict.fromkeys((version, _KNOWN_ANCHORS) if stem == "anchor-text" else (version,))
    return tuple(
        f"{base}/dbpedia/{artifact}/{version}/{stem}_{variant}.ttl.{ending}"
        for version in versions
        for variant in variants
        for ending in ("bz2", "bzip2")
    )
