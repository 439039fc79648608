"""`/openapi.json`: the description of `POST /predict`."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from kbsparql import __version__
from kbsparql.server.options import OPTIONS, READING


def _typed(kind: str | list[str], description: str | None = None) -> dict[str, Any]:
    return {"type": kind} | ({"description": description} if description else {})


def _list(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def _object(required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(required), "properties": required | optional}


def _named(name: str) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{name}"}


def _reply(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_TEXT, _NUMBER, _INTEGER = _typed("string"), _typed("number"), _typed("integer")
_SCHEMAS = {
    "Account": _object({"posts": _list(_TEXT)}, id=_typed(["string", "integer"]), **OPTIONS),
    "Prediction": _object(
        {
            "id": _TEXT,
            "status": {"enum": ["ok", "no_evidence", "low_confidence"]},
            "cities": _list(_named("City")),
            "local_entities": _INTEGER,
        },
        notes=_list(_typed("string", "In the first prediction: what the reader left out.")),
        post_count=_INTEGER,
        highlights=_list(_object({"text": _TEXT, "marks": _list(_named("Mark"))})),
    ),
    "City": _object(
        {
            **{"iri": _TEXT, "name": _TEXT, "lat": _NUMBER, "lon": _NUMBER, "score": _NUMBER},
            "confidence": _typed(["number", "null"], "The chance of being within 100 miles."),
        },
        evidence=_list(_named("Evidence")),
        sums=_list(_object({"iri": _TEXT, "name": _TEXT, "sum": _NUMBER, "reach": _NUMBER})),
    ),
    "Evidence": _object(
        {"entity": _TEXT, "name": _TEXT, "words": _list(_TEXT), "mentions": _INTEGER}
        | {"weight": _NUMBER, "score": _NUMBER, "share": _NUMBER}
    ),
    "Mark": _object(
        {"start": _typed("integer", "In code points."), "end": _INTEGER, "entity": _TEXT}
    ),
    "Error": _object({"error": _typed("string", "One line that says what to do.")}),
}
_FAILURES = {
    "400": "The posts or an option cannot be used as given.",
    "408": "The body came too slowly.",
    "413": "The body is too large.",
    "500": "The worker crashed.",
    "503": "Too many requests are waiting.",
    "504": "The time limit was reached.",
    "507": "The memory limit, or that of a result's size, was reached.",
}
_FILENAME = _typed("string", "Read the body as a file of this name.")
_PREDICT = {
    "operationId": "predict",
    "summary": "Say which city each account's posts point to.",
    "description": "No post is stored or logged.",
    "parameters": [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in (OPTIONS | {"filename": _FILENAME} | READING).items()
    ],
    "requestBody": {
        "required": True,
        "description": "One account, a list of them, or any file that `kbsparql predict` reads.",
        "content": {
            "application/json": {
                "schema": {"oneOf": [_named("Account"), _list(_named("Account"))]},
                "example": {"id": "a", "posts": ["Bleacher seats at Fenway Park tonight."]},
            },
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        },
    },
    "responses": {
        "200": _reply(
            "One prediction for one account; a list of them for a list or a file.",
            {"oneOf": [_named("Prediction"), _list(_named("Prediction"))]},
        ),
        **{status: _reply(cause, _named("Error")) for status, cause in _FAILURES.items()},
    },
}


async def openapi(request: Request) -> Response:
    return JSONResponse(
        {
            "openapi": "3.1.0",
            "info": {"title": "kbsparql", "version": __version__},
            "paths": {"/predict": {"post": _PREDICT}},
            "components": {"schemas": _SCHEMAS},
        }
    )
