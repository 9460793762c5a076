import doctest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_manuals_examples_print_what_it_shows(tmp_path, monkeypatch):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert outcome.failed == 0 < outcome.attempted
