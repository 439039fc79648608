"""`kbsparql serve`."""

from typing import Annotated

import typer

from kbsparql.cli.common import KbOption, TerminalProgress
from kbsparql.server.limits import Limits


def serve(
    kb: KbOption = None,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. The default is this machine only."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="The port; 0 takes a free one.")] = 8000,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Stop a query or prediction after this long.")
    ] = Limits.seconds,
    memory: Annotated[
        int, typer.Option(metavar="MB", help="Stop a query or prediction at this much memory.")
    ] = Limits.megabytes,
    accounts: Annotated[
        bool, typer.Option("--accounts", help="Let queries read the saved accounts.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also answer under this host name. Repeatable."),
    ] = None,
) -> None:
    """Serve a SPARQL endpoint, predictions and a page to explore them."""
    from kbsparql.server import running

    running.serve(
        kb=kb,
        host=host,
        port=port,
        timeout=timeout,
        memory=memory,
        accounts=accounts,
        allow_hosts=allow_host or (),
        progress=TerminalProgress(),
    )
