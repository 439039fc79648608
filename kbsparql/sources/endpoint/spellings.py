"""The IRIs under which an endpoint may hold a page, since releases escape titles differently."""

from collections import defaultdict
from urllib.parse import quote, unquote

import polars as pl

from kbsparql.sources.endpoint.client import is_writable
from kbsparql.sources.titles import canonical

# The punctuation that releases have left unescaped, from nearly all of it to none.
_UNESCAPED = ("!$&'()*+,/:;=@", "&*,/:", "*/:", "")


class Spellings:
    """Knows each release's way to write a title, and learns every other one that it is shown."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._seen: defaultdict[str, set[str]] = defaultdict(set)
        self.unwritable: set[str] = set()
        """Spellings that a query should have asked about, and could not."""

    def pages(self, iris: list[str]) -> pl.Series:
        """The pages that an endpoint's IRIs stand for."""
        spelled = pl.Series(iris, dtype=pl.String)
        pages = canonical(spelled)
        odd = pages != spelled
        for page, iri in zip(pages.filter(odd), spelled.filter(odd), strict=True):
            self._seen[page].add(iri)
        return pages

    def of(self, page: str) -> set[str]:
        """The IRIs to ask about for a page."""
        title = page.removeprefix(self._namespace)
        spellings = {page, *self._seen.get(page, ())}
        if not (title.isascii() and title.replace("_", "").isalnum()):
            spellings |= {self._namespace + quote(unquote(title), safe) for safe in _UNESCAPED}
        unwritable = {iri for iri in spellings if not is_writable(iri)}
        self.unwritable |= unwritable
        return spellings - unwritable
