"""The promise to users: a stored folder opens whole. Never regenerate the archive."""

import gzip
import json
import tarfile
from pathlib import Path

import pytest

import kbsparql

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"


def test_a_folder_of_format_1_opens_whole_in_every_later_release(tmp_path):
    with tarfile.open(FORMAT_1 / "folder.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "kb"
    promised = json.loads((FORMAT_1 / "answers.json").read_text())
    for measure, expected in promised["answers"].items():
        predictions = kbsparql.predict(promised["accounts"], kb=folder, measure=measure)
        for prediction, answer in zip(predictions, expected, strict=True):
            assert prediction.cities[0].iri == answer["iri"]
            if "score" in answer:
                assert prediction.cities[0].score == pytest.approx(answer["score"], rel=1e-12)
    assert kbsparql.status(kb=folder).saved_accounts == 2
    kbsparql.export(tmp_path / "again.nt", accounts=True, kb=folder)
    written = gzip.decompress((FORMAT_1 / "export.nt.gz").read_bytes()).splitlines()
    lost = set(written) - set((tmp_path / "again.nt").read_bytes().splitlines())
    assert [line for line in lost if not line.startswith(b"<urn:kbsparql:export>")] == []
