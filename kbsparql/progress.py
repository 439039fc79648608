"""How long jobs tell their caller what they are doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Progress:
    """Receives a job's steps and messages. This one is silent; the CLI draws bars."""

    @contextmanager
    def step(self, label: str, total: float | None = None) -> Iterator[Advance]:
        """Run one step. Call the value, from any thread, with each amount of `total` done."""
        yield lambda amount: None

    def say(self, message: str) -> None:
        """Pass on something that the user should know."""


SILENT = Progress()
