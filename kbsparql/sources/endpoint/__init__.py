"""A SPARQL endpoint as a corpus.

`client` gets whole answers out of an endpoint. A small endpoint is copied and read like a dump, so
that every count is exact. Of a large one, `corpus` asks only about the pages that a build needs.
"""

import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl
from pyoxigraph import Literal

from kbsparql.errors import SourceError
from kbsparql.progress import SILENT, Progress
from kbsparql.sources import network
from kbsparql.sources.corpus import Corpus, Source
from kbsparql.sources.dumps import read_dumps
from kbsparql.sources.dumps.corpus import DumpCorpus
from kbsparql.sources.dumps.staging import BETWEEN_PAGES, TO_TEXTS
from kbsparql.sources.endpoint.client import Client, is_writable
from kbsparql.sources.endpoint.corpus import EndpointCorpus
from kbsparql.sources.titles import canonical, main_namespace

__all__ = ["read_endpoint"]

SMALL_TRIPLES = 500_000
"""An endpoint with no more triples of the predicates that a load uses is copied whole."""

_RESUME_SECONDS = 24 * 3600
_SAMPLE_PAGES = 1000


@contextmanager
def read_endpoint(url: str, cache: Path, progress: Progress = SILENT) -> Iterator[Corpus]:
    """The corpus at `url`. Its answers stay in `cache` only if the context ends in an error."""
    url = network.checked_url(url, "--endpoint")
    with network.own_folder(cache, url) as folder:
        answers, scratch = folder / "answers.sqlite", folder / "scratch"
        if answers.exists() and time.time() - answers.stat().st_mtime > _RESUME_SECONDS:
            answers.unlink()
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            with (
                closing(sqlite3.connect(answers, check_same_thread=False)) as memory,
                _corpus(Client(url, memory), scratch, progress) as corpus,
            ):
                yield corpus
        except sqlite3.Error as error:
            raise SourceError(
                f"Cannot keep the endpoint's answers ({error}). "
                f"Make room on the disk, or delete {folder}."
            ) from error
        shutil.rmtree(folder)


@contextmanager
def _corpus(client: Client, scratch: Path, progress: Progress) -> Iterator[Corpus]:
    relations = BETWEEN_PAGES | TO_TEXTS
    with progress.step("Asking what the endpoint holds"):
        links = (predicate for predicate in relations if relations[predicate] == "link")
        pages = [page for predicate in links for page in client.sample(predicate, _SAMPLE_PAGES)]
        if not pages:
            raise SourceError(
                f"{network.shown(client.url)} holds no links between pages (dbo:wikiPageWikiLink). "
                "Use another endpoint, or download them with `kbsparql load --dbpedia`."
            )
        held = {each: name for each, name in relations.items() if client.sample(each, 1)}
        small = client.has_at_most(list(held), SMALL_TRIPLES)
    if not small:
        progress.say(
            "The endpoint is too large to count links over all of it: pmi is unavailable, "
            "and evidence is weighed without those counts. A load from dumps has both."
        )
        yield EndpointCorpus(client, held, main_namespace(canonical(pl.Series(pages))), progress)
        return
    scratch.mkdir()
    copy = scratch / "endpoint.nt"
    unread = _copy(client, list(held), copy, progress)
    with read_dumps([copy], scratch, progress) as corpus:
        assert isinstance(corpus, DumpCorpus)
        (read,) = corpus.sources
        name = network.shown(client.url)
        corpus.sources = [Source(name, read.triples, read.skipped_lines + unread)]
        yield corpus


def _copy(client: Client, predicates: Sequence[str], path: Path, progress: Progress) -> int:
    """Write the predicates' triples to a file. Returns how many subjects could not be asked for."""
    unread: set[str] = set()
    with path.open("w", encoding="utf-8") as file:
        for predicate in predicates:
            with progress.step("Listing the endpoint's pages"):
                lists = client.values("pages", predicate, [predicate])
                pages = {page.text for found in lists for page in found.get(predicate, ())}
            unread |= {page for page in pages if not is_writable(page)}
            with progress.step(f"Copying <{predicate}>", len(pages)) as advance:
                for found in client.values("objects", predicate, pages - unread, advance):
                    for page, values in found.items():
                        for text, kind, _ in values:
                            term = f"<{text}>" if kind == "uri" else Literal(text)
                            file.write(f"<{page}> <{predicate}> {term} .\n")
    if unread:
        progress.say(f"Skipped {len(unread):,} pages whose IRIs SPARQL cannot write: {min(unread)}")
    return len(unread)
