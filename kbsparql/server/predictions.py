"""`POST /predict`: posts in, the command line's JSON out."""

from starlette.requests import Request
from starlette.responses import Response

from kbsparql.server.backend import Backend
from kbsparql.server.bodies import read_body, read_parameters
from kbsparql.server.limits import POSTS_BODY_BYTES, Refusal


async def predict(backend: Backend, request: Request) -> Response:
    """Hand the body to a worker unread: parsing it could hold up everyone else."""
    edition = await backend.current()
    with edition.predictions.admitted():
        parameters: dict[str, str] = {}
        for name, value in read_parameters(request.scope["query_string"]):
            if parameters.setdefault(name, value) != value:
                raise Refusal(400, f"The option {name!r} is given twice. Give it once.")
        body = await read_body(request, POSTS_BODY_BYTES)
        reply = await edition.predictions.ask({"body": body, "parameters": parameters})
    return Response(reply.body, media_type=reply.media_type)
