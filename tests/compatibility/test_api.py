"""The lint holds the .proto files to every version's api.binpb."""

import shutil

import pytest

import lint
from harness import ROOT, missing


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("  string query = 1;", "  string query = 1;\n  bool more = 100;", None),
        ("  string query = 1;", "  string query = 100;", 'field "1" with name "query"'),
        ("  string query = 1;", "  string text = 1;", 'changed name from "query" to "text"'),
        ("  double max_rate", "  float max_rate", 'changed type from "double" to "float"'),
        ("  string query = 1;", "  string query = 1;\n  bool More = 100;", "lower_snake_case"),
    ],
)
def test_an_addition_passes_and_a_break_does_not(tmp_path, old, new, finding):
    shutil.which("buf") or missing("buf")
    file = shutil.copytree(ROOT / "proto", tmp_path / "proto") / "livegrid/v1/simple.proto"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    findings = list(lint.api([str(tmp_path / "proto")]))
    assert (finding in "".join(findings)) if finding else not findings, findings
