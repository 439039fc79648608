"""`kbsparql query`"""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kbsparql.cli.common import KbOption, TerminalProgress
from kbsparql.cli.rows import print_csv, print_table

if TYPE_CHECKING:
    from kbsparql.kb.sparql import Result

Format = Literal["table", "json", "xml", "csv", "tsv", "turtle", "ntriples", "rdfxml", "jsonld"]


def query(
    query: Annotated[
        str,
        typer.Argument(
            metavar="QUERY", help="SPARQL, a file, a shipped query's name, or - for standard input."
        ),
    ],
    bind: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TERM",
            help="Give a selected variable a value, such as place=dbr:Boston. Repeatable.",
        ),
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False,
            metavar="NAME",
            help="For SELECT and ASK: table (default), json, xml, csv or tsv. "
            "For CONSTRUCT and DESCRIBE: turtle (default), ntriples, rdfxml or jsonld.",
        ),
    ] = None,
    kb: KbOption = None,
) -> None:
    """Run a SPARQL query on the knowledge base and the saved accounts.

    The prefixes kb, dbo, dbr, geo, prov, rdf, rdfs, sioc and xsd are declared already.
    """
    from kbsparql.api.query import query_into

    query_into(
        lambda result: _print(result, format),
        sys.stdin.read() if query == "-" else query,
        bind={name: term for name, _, term in (pair.partition("=") for pair in bind or [])},
        kb=kb,
        progress=TerminalProgress(),
    )


def _print(result: "Result", format: Format | None) -> None:
    from pyoxigraph import QueryBoolean, QuerySolutions

    from kbsparql.api.query import plain_rows
    from kbsparql.kb.sparql import write_result

    if isinstance(result, QuerySolutions) and format in (None, "table", "csv"):
        (print_csv if format == "csv" else print_table)(*plain_rows(result))
    elif isinstance(result, QueryBoolean) and format in (None, "table"):
        print("true" if result else "false")
    else:
        write_result(result, format or "turtle", sys.stdout.buffer)
        if format in ("json", "xml", "rdfxml", "jsonld"):
            sys.stdout.buffer.write(b"\n")
