"""The routes."""

from functools import partial

from starlette.applications import Starlette
from starlette.routing import Route

from kbsparql.server.backend import Backend
from kbsparql.server.endpoint import sparql


def application(backend: Backend) -> Starlette:
    return Starlette(
        routes=[
            Route("/sparql", partial(sparql, backend), methods=["GET", "POST"]),
            Route("/sparql/", partial(sparql, backend), methods=["GET", "POST"]),
        ]
    )
