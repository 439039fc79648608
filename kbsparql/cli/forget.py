"""`kbsparql forget`"""

from typing import Annotated

import typer

from kbsparql.cli.common import KbOption, TerminalProgress, say


def forget(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="The ids of saved accounts.", show_default=False),
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Erase every saved account.")] = False,
    kb: KbOption = None,
) -> None:
    """Erase accounts that `predict --save` has stored."""
    from kbsparql.api.forget import forget

    count = forget(ids or [], everyone=everyone, kb=kb, progress=TerminalProgress())
    say(f"Erased {count:,} saved account{'' if count == 1 else 's'}.")
