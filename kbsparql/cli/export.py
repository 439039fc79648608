"""`kbsparql export`"""

from typing import Annotated

import typer

from kbsparql.cli.common import KbOption, TerminalProgress


def export(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Turtle, or by its extension .nt, .nq, .trig, .rdf or .jsonld. "
            "Add .gz, .bz2, .xz or .zst to compress it. - is standard output.",
        ),
    ],
    accounts: Annotated[bool, typer.Option("--accounts", help="Include saved accounts.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that is not an earlier export.")
    ] = False,
    kb: KbOption = None,
) -> None:
    """Write the knowledge base as RDF, which `load` reads back."""
    from kbsparql.api.export import export

    export(file, accounts=accounts, force=force, kb=kb, progress=TerminalProgress())
