"""RDF dumps as a corpus, in bounded memory and with no order of lines or files assumed.

`files`, `lines` and `turtle` read triples. `staging` keeps those that the method uses as pairs of
hashes, with their strings in `terms`. `numbering` follows redirects and turns hashes into small
numbers, and `corpus` answers from those.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kbsparql.progress import SILENT, Progress
from kbsparql.sources.corpus import Corpus
from kbsparql.sources.dumps.corpus import DumpCorpus
from kbsparql.sources.dumps.files import dump_files, read_file
from kbsparql.sources.dumps.numbering import number
from kbsparql.sources.dumps.staging import Staging

__all__ = ["read_dumps"]


@contextmanager
def read_dumps(
    paths: Sequence[Path], scratch: Path, progress: Progress = SILENT
) -> Iterator[Corpus]:
    """Read files and folders once. The corpus lives in `scratch` until the context ends."""
    files = dump_files(paths, progress)
    size = sum(file.stat().st_size for file in files)
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="dumps-", dir=scratch) as folder:
        staging = Staging(Path(folder), size)
        with progress.step("Reading the dumps", size) as advance:
            sources = [read_file(file, staging.add, advance, progress) for file in files]
        corpus = DumpCorpus(number(staging, progress), sources, progress)
        del staging
        yield corpus
