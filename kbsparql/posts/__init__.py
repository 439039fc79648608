"""Posts and known locations, read as researchers have them."""

from kbsparql.posts.options import InputOptions
from kbsparql.posts.reading import PostSource, read_accounts
from kbsparql.posts.truth import read_truth, replayable

__all__ = ["InputOptions", "PostSource", "read_accounts", "read_truth", "replayable"]
