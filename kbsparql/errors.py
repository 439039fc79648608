"""Failures that the user can mend. Each message is one line that says what to do."""

__all__ = ["InputError", "KbsparqlError", "KnowledgeBaseError", "QueryError", "SourceError"]


class KbsparqlError(Exception):
    """The base of every error that kbsparql raises on purpose."""


class InputError(KbsparqlError):
    """Posts, a city list or an option cannot be used as given."""


class SourceError(KbsparqlError):
    """A dump, a download or an endpoint did not give complete knowledge."""


class KnowledgeBaseError(KbsparqlError):
    """A knowledge base is missing, busy, damaged or of a newer format."""


class QueryError(KbsparqlError):
    """A SPARQL query is broken or not allowed."""
