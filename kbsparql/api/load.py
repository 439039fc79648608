"""`load`: build a knowledge base and put it in place."""

import math
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from kbsparql.api.building import Choice, build_generation
from kbsparql.api.opening import Kb, folder_of
from kbsparql.errors import InputError
from kbsparql.files import cache_folder
from kbsparql.kb.about import About
from kbsparql.kb.folder import writing
from kbsparql.progress import SILENT, Progress
from kbsparql.sources.corpus import Corpus

__all__ = ["load"]

Paths = str | Path | Iterable[str | Path]


def load(
    dumps: Paths = (),
    *,
    dbpedia: bool | str = False,
    base_url: str | None = None,
    endpoint: str | None = None,
    cities: Paths = (),
    country: str | Iterable[str] = (),
    min_population: int | None = None,
    alpha: float = 0.0,
    beta: float = 1.0,
    kb: Kb = None,
    progress: Progress = SILENT,
) -> About:
    """Build a knowledge base from `dumps` (files, a folder or an export), `dbpedia` or `endpoint`.

    `dbpedia` is True or a release. The cities are those of the `cities` files and the towns of
    each `country`; with neither, the US towns. The knowledge base that was in the folder serves
    until the new one is complete, and stays if the load fails. Saved accounts are kept.
    """
    paths = _paths(dumps)
    countries = [country] if isinstance(country, str) else list(country)
    choice = Choice(_paths(cities), countries, min_population, alpha, beta)
    if [bool(paths), bool(dbpedia), bool(endpoint)].count(True) != 1:
        raise InputError("Give one source: dump files or an export, --dbpedia, or --endpoint URL.")
    if base_url and not dbpedia:
        raise InputError("--base-url names a mirror for --dbpedia. Give both, or neither.")
    if not all(math.isfinite(weight) and weight >= 0 for weight in (alpha, beta)):
        raise InputError("--alpha and --beta must be numbers of 0 or more.")

    with writing(folder_of(kb)) as generation:
        if dbpedia:
            paths = _download(dbpedia, base_url, progress)
        reading = _read(paths, endpoint, generation.scratch_path, progress)
        return build_generation(generation, reading, choice, progress)


def _paths(given: Paths) -> list[Path]:
    names = [given] if isinstance(given, str | Path) else given
    return [Path(name).expanduser() for name in names]


def _download(release: bool | str, base_url: str | None, progress: Progress) -> list[Path]:
    from kbsparql.sources.download import fetch_dbpedia

    return fetch_dbpedia(
        release if isinstance(release, str) else None,
        cache_folder() / "dbpedia",
        base_url or os.environ.get("KBSPARQL_DBPEDIA_URL") or None,
        progress,
    )


def _read(
    paths: list[Path], endpoint: str | None, scratch: Path, progress: Progress
) -> AbstractContextManager[Corpus]:
    if endpoint:
        from kbsparql.sources.endpoint import read_endpoint

        return read_endpoint(endpoint, cache_folder() / "endpoints", progress)
    from kbsparql.sources.dumps import read_dumps

    return read_dumps(paths, scratch, progress)
