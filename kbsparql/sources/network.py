"""What downloads and endpoints share: checked addresses, and retries that back off."""

import hashlib
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from time import sleep
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import portalocker

from kbsparql import __version__
from kbsparql.errors import InputError, SourceError

USER_AGENT = f"kbsparql/{__version__}"
PAUSES = (0.5, 1, 2, 4, 8, 16, 30)
"""The seconds to wait after each failure in a row."""

_LONGEST_PAUSE = 300
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_UNREACHABLE_RETRIES = 2

T = TypeVar("T")


class Incomplete(Exception):
    """A reply stopped short, or the server says that it is only a part."""


FAILURES = (Incomplete, URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError)


def checked_url(url: str, option: str) -> str:
    """`url`, if it is a plain HTTP address."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not (valid and url.isascii() and url.isprintable()) or " " in url:
        raise InputError(f"{option} takes an address that starts with http:// or https://.")
    if parts.username is not None:
        raise InputError(f"{option} cannot log in. Give an address without a name and password.")
    return url


def shown(url: str) -> str:
    """An address without its parameters, which may hold a key."""
    return urlsplit(url)._replace(query="", fragment="").geturl()


@contextmanager
def own_folder(cache: Path, url: str) -> Iterator[Path]:
    """The folder in `cache` for what comes from `url`, for one load at a time."""
    folder = cache / f"{urlsplit(url).hostname}-{fingerprint(url)}".replace(":", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with (cache / f"{folder.name}.lock").open("ab") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            raise SourceError(
                f"Another load is reading from {shown(url)}. Wait until it ends."
            ) from None
        yield folder


def fingerprint(text: str) -> str:
    """A short name for some text."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def retrying(url: str, attempt: Callable[[], T], gained: Callable[[], int] = lambda: 0) -> T:
    """The result of `attempt`, which is tried again after a failure that may pass.

    Failures are counted anew whenever `gained` reaches a new height.
    """
    failures, most = 0, gained()
    while True:
        try:
            return attempt()
        except FAILURES as error:
            if gained() > most:
                failures, most = 0, gained()
            if failures >= _retries(error):
                raise SourceError(
                    f"Could not read {shown(url)}: {_reason(error)}. Check the address, "
                    "or run the command again later: it goes on where it stopped."
                ) from error
            sleep(max(PAUSES[failures], _asked_pause(error)))
            failures += 1


def _retries(error: Exception) -> int:
    if isinstance(error, HTTPError):
        return len(PAUSES) if error.code in _PASSING_STATUSES else 0
    # Where no connection can be made at all, a wrong address is the likeliest cause.
    cause = error.reason if isinstance(error, URLError) else None
    connected = cause is None or isinstance(cause, ConnectionResetError | BrokenPipeError)
    return len(PAUSES) if connected else _UNREACHABLE_RETRIES


def _asked_pause(error: Exception) -> int:
    asked = error.headers.get("Retry-After", "") if isinstance(error, HTTPError) else ""
    return min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0


def _reason(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"HTTP {error.code} {error.reason}"
    cause = error.reason if isinstance(error, URLError) else error
    return getattr(cause, "strerror", None) or str(cause)
