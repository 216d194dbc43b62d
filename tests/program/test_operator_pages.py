"""The examples that open docs/security.md and docs/backup.md."""

import contextlib

import pytest

from harness import ROOT
from manual import Reader, sections, typed


@pytest.fixture
def reader(tmp_path):
    with contextlib.closing(Reader(tmp_path)) as reader:
        reader.follow(typed("export PATH=$PWD/build/release/bin:$PATH"))
        yield reader


def test_the_first_guarded_server_does_what_the_page_shows(reader):
    assert reader.follow(sections(ROOT / "docs/security.md")["A first guarded server"]) == 2


def test_backup_history_and_restore_do_what_the_page_shows(reader):
    reader.follow(typed("livegrid serve &", "livegrid status --wait 60s"))
    assert reader.follow(sections(ROOT / "docs/backup.md")["An example"]) == 2
