"""Say which city a social-media account's posts point to, and why.

Each command is a function of the same name. A name's module is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kbsparql.errors import InputError, KbsparqlError, KnowledgeBaseError, QueryError, SourceError

if TYPE_CHECKING:
    from kbsparql.api.load import load
    from kbsparql.api.opening import open
    from kbsparql.kb.handle import KnowledgeBase
    from kbsparql.server.running import serve

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "KbsparqlError",
    "KnowledgeBase",
    "KnowledgeBaseError",
    "QueryError",
    "SourceError",
    "load",
    "open",
    "serve",
]

_MODULES = {
    "KnowledgeBase": "kb.handle",
    "evaluate": "api.evaluate",
    "load": "api.load",
    "open": "api.opening",
    "predict": "api.predict",
    "serve": "server.running",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'kbsparql' has no attribute {name!r}")
        return getattr(import_module(f"kbsparql.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
